"""Small made-up label files in the owners' layouts, and submissions for them."""

import csv
from pathlib import Path

import openpyxl

CASME_SQ = [
    [1, "anger1_1", 100, 110, 139, "4+7", "negative", "macro-expression", "anger"],
    [1, "anger1_2", 300, 320, 0, 4, "negative", "macro-expression", "anger"],
    [1, "happy1_1", 500, 505, 511, 12, "positive", "micro-expression", "happiness"],
    [2, "disgust2_1", 1200, 1206, 1212, 9, "negative", "micro-expression", "disgust"],
    [2, "happy4_1", 2000, 2020, 2049, 12, "positive", "macro-expression", "happiness"],
    [15, "anger2_1", 700, 730, 759, 4, "negative", "macro-expression", "anger"],
]
SAMM_HEADER = [
    "Subject",
    "Filename",
    "Inducement Code",
    "Onset",
    "Apex",
    "Offset",
    "Duration",
    "Type",
    "Notes",
]
SAMM = [
    ["006", "006_1_1", 1, 500.5, 600, 799.4, 300, "Macro", ""],
    ["006", "006_1_2", 1, 1000, 1040, 1079, 80, "Micro - 1/2", "While blinking"],
    ["007", "007_3_1", 3, 0, -1, 2000, 2001, "Macro", ""],
    ["007", "007_4_1", 4, 3000, 3030, 3069, 70, "Micro - 1/2", ""],
]
CASME2_HEADER = [
    "Subject",
    "Filename",
    "",
    "OnsetFrame",
    "ApexFrame",
    "OffsetFrame",
    "",
    "AU",
    "Estimated Emotion",
]
CASME2 = [
    ["01", "EP02_01f", "", 46, 48, 51, "", 12, "happiness"],
    ["01", "EP03_02", "", 131, 133, 136, "", 18, "others"],
    ["02", "EP02_01f", "", 56, "/", 61, "", 4, "disgust"],
    ["02", "EP04_02", "", 71, 74, 76, "", 15, "repression"],
    ["03", "EP01_01", "", 81, 82, 86, "", 1, "fear"],
    ["03", "EP01_02", "", 91, 93, 96, "", 2, "surprise"],
]

OWN = """file,subject,type,onset,offset,fps
clips/a.mp4,P1,macro,1001,1040,30
clips/a.mp4,P1,micro,2001,2010,30
clips/b.mp4,P2,macro,1101,1160,30
clips/quiet.mp4,P2,,,,30
"""
ENTRY = """video,type,onset,offset
a,macro,1001,1040
a,micro,2501,2510
b,macro,1111,1160
quiet,macro,1001,1030
"""
ENTRY_COUNTS = {("own", "macro"): (2, 1, 0), ("own", "micro"): (0, 1, 1), ("own", "overall"): (2, 2, 1)}

CLIPS = "file,subject,emotion\n" + "".join(
    f"{subject}/{emotion}.avi,{subject},{emotion}\n" for subject in "pqr" for emotion in ("joy", "fear")
)
ANSWERS = "subject,clip,prediction\np,joy,joy\np,fear,joy\nq,joy,joy\nq,fear,fear\nr,fear,fear\n"


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def save(name, *sheets):
    """Rows as CSV, or sheets of rows as a workbook."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(sheets[0])
        return path
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
