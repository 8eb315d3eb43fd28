"""SAMM Long Videos: either edition of the owners' workbook, or the organisers' listing."""

from megc_bench.datasets.coding_sheet import coding_table
from megc_bench.datasets.ids import expression_type
from megc_bench.datasets.labels import SpottingLabels
from megc_bench.datasets.long_videos import assemble, read_interval, read_listing, samm_id
from megc_bench.errors import InputError
from megc_bench.tables.cells import word
from megc_bench.tables.sheets import Sheet


class ShortClipSheetError(InputError):
    """The coding sheet of SAMM's short clips, which often lies beside that of the long videos."""


def read(sheet: Sheet) -> SpottingLabels | None:
    table = coding_table(sheet, r"\d{1,3}_\d_\d+", expression_type, fps=200)
    if table is None:
        return read_listing(sheet, "samm-lv")
    records = list(table.records("name", "kind", "onset", "apex", "offset"))
    titles = set(map(word, table.titles))
    has_macro = any(expression_type(kind) == "macro" for _, (_, kind, *_) in records)
    if not has_macro and (titles & {"estimatedemotion", "objectiveclasses"} or "type" not in titles):
        raise ShortClipSheetError(
            f"{sheet.name}: has no macro-expressions, and looks like the sheet of SAMM's "
            "short clips, whose frame "
            "numbers differ from SAMM Long Videos'. Use SAMM_LongVideos_V1_Release.xlsx, or run "
            "`megc-bench fetch labels`."
        )
    labelled = []
    for row, (name, *label) in records:
        if (video := samm_id("_".join(name.split("_")[:2]))) is None:
            raise sheet.error(row, f"{name!r} is not a name such as 006_1_2. Correct it")
        labelled.append((video, read_interval("samm-lv", table, row, *label)))
    return assemble("samm-lv", table, labelled)
