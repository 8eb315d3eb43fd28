"""CAS(ME)²: the owners' workbook, or the organisers' listing."""

from megc_bench.datasets.coding_sheet import coding_table
from megc_bench.datasets.ids import expression_type
from megc_bench.datasets.labels import SpottingLabels
from megc_bench.datasets.long_videos import assemble, casme_id, read_interval, read_listing
from megc_bench.tables.sheets import Sheet


def read(sheet: Sheet) -> SpottingLabels | None:
    table = coding_table(sheet, r"(anger|disgust|happy)\d_\d+", expression_type, fps=30, subjects=40)
    if table is None:
        return read_listing(sheet, "casme-sq")
    if "kind" not in table.columns:
        raise sheet.error(table.header + 1, "no column says macro or micro. Restore the type column")
    labelled = []
    for row, (subject, name, *label) in table.records("subject", "name", "kind", "onset", "apex", "offset"):
        try:
            video = casme_id(name, subject or "(empty)")
        except ValueError as error:
            raise sheet.error(row, str(error)) from None
        if video is None:
            raise sheet.error(row, f"{name!r} is not a name such as anger1_2. Correct it")
        labelled.append((video, read_interval("casme-sq", table, row, *label)))
    return assemble("casme-sq", table, labelled)
