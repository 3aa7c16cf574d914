"""What must hold of any report, in a browser."""

from playwright.sync_api import expect


def assert_gives_reasons(page, summary):
    best, reasons = summary["recommended"], summary["reasons"]
    expect(page.locator("header")).to_contain_text(f"It won because it {reasons[best]}")
    assert best in summary["pareto"]
    rows = page.locator("#variants tbody tr").all()
    for row, name in zip(rows, summary["variants"], strict=True):
        expect(row.locator("th")).to_contain_text("8-bit" if name.endswith("int8") else ": ")
        expect(row.locator(".verdict")).to_contain_text(reasons[name])


def assert_is_readable(page):
    """The verdicts need no scrolling, a table that does scroll shows it, and dark is dark."""
    for width in (1920, 390):
        page.set_viewport_size({"width": width, "height": 800})
        box = page.locator(".verdict").first.bounding_box()
        assert box["x"] + box["width"] <= width
    table = page.locator("#speed .scroll")

    def edge():
        box = table.bounding_box()
        y = box["y"] + page.evaluate("scrollY") + box["height"] - 4
        clip = {"x": box["x"] + box["width"] - 3, "y": y, "width": 2, "height": 2}
        return page.screenshot(clip=clip, full_page=True)

    with_more_to_see = edge()
    table.evaluate("table => { table.scrollLeft = table.scrollWidth; }")
    assert edge() != with_more_to_see
    lightness = "own => +getComputedStyle(own).backgroundColor.match(/\\d+/)[0]"
    for scheme, is_dark in (("dark", True), ("light", False)):
        page.emulate_media(color_scheme=scheme)
        assert (page.locator("body").evaluate(lightness) < 60) == is_dark


def linked_files(page, folder):
    links = {own.get_attribute("href") for own in page.locator("a").all()}
    files = {link for link in links if not link.startswith("#")}
    assert all((folder / name).is_file() for name in files), files
    return files
