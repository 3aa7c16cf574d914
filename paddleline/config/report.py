from paddleline.config.section import Section, Share


class ReportParams(Section):
    max_drop: Share = 0.01
