from paddleline.data.tensors import take, unstack
from paddleline.measure.evaluation import Scored
from paddleline.tasks.detection.data.objects import Detections
from paddleline.tasks.detection.report.part import DetectionReport
from paddleline.tasks.instances.data.stencils import patches
from paddleline.tasks.instances.metric import PART as METRIC
from paddleline.vision.drawing import with_patches
from paddleline.vision.images.decode import Pixels


class InstanceReport(DetectionReport):
    metric = METRIC

    def picture(self, row: int, found: Detections, scored: Scored) -> Pixels:
        pixels = super().picture(row, found, scored)
        (outputs,) = unstack(take(scored.outputs, [row]))
        return with_patches(
            pixels, patches(outputs, found, pixels.shape[:2], scored.info.preprocessing)
        )


PART = InstanceReport()
