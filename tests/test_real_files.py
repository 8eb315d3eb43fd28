"""Published numbers, from other people's real labels and entries."""

import json
import shutil

import pytest

from megc_bench import load_labels

CELLS = [(dataset, kind) for dataset in ("casme-sq", "samm-lv") for kind in ("macro", "micro")]
LOG_COUNTS = {
    "baseline-script": dict(
        zip(CELLS, [(109, 1414, 191), (21, 5014, 36), (22, 334, 321), (29, 1407, 130)], strict=True)
    ),
    "megc": dict(
        zip(CELLS, [(104, 1419, 196), (21, 5014, 36), (22, 334, 321), (29, 1407, 130)], strict=True)
    ),
    "any-type": {("casme-sq", "overall"): (146, 6412, 211), ("samm-lv", "overall"): (71, 1721, 431)},
}


@pytest.mark.parametrize("rule", LOG_COUNTS)
def test_the_organisers_log_from_listings_and_workbooks(cli, shared, fetched, rule):
    command = ("score", fetched, "--rule", rule, "--format", "json")
    listed = cli(*command, "--log", "again.txt")
    assert LOG_COUNTS[rule].items() <= listed.counts.items()
    assert "would be" not in listed.err
    for workbook in ("CASME_sq_gt.xlsx", "CAS-data.xlsx"):
        labels = ("--labels", shared / "labels" / workbook, "--labels", shared / "labels" / "SAMMLV_gt.xlsx")
        assert cli(*command, *labels).results == listed.results
    assert cli("score", "again.txt", *command[2:]).counts == listed.counts


def test_the_table_says_where_other_rules_differ(cli, fetched):
    out = cli("score", fetched).out
    assert "--rule baseline-script gives 109 TP for casme-sq macro, not 104" in out
    assert "146/6412/211" in out
    assert "samm-lv: 9 of 147 videos had no prediction" in out


@pytest.mark.parametrize(
    ("entry", "options", "expected"),
    [
        ("megc2021-tsmsnet/LOG_CAS_Macro.txt", ["--assume-type", "macro"], {CELLS[0]: (76, 267, 224)}),
        ("megc2021-tsmsnet/LOG_CAS_Micro.txt", ["--assume-type", "micro"], {CELLS[1]: (17, 92, 40)}),
        ("he-log/my_casme.csv", [], {CELLS[0]: (152, 409, 148), CELLS[1]: (6, 113, 51)}),
        ("megc2024-he", ["--assume-type", "micro"], {CELLS[1]: (11, 116, 46), CELLS[3]: (19, 64, 140)}),
    ],
)
def test_real_entries(cli, shared, fetched, entry, options, expected):
    assert (
        expected.items()
        <= cli("score", shared / "submissions" / entry, *options, "--format", "json").counts.items()
    )


@pytest.mark.parametrize("name", ["cas_pred.csv", "samm_pred.csv"])
def test_entries_for_unseen_sets(cli, shared, fetched, name):
    entry = shared / "submissions" / "megc2022-mtsn" / name
    cli("score", entry).refused("no public labels", "--labels")
    cli("score", entry, "--dataset", "samm-lv").refused("no public labels")
    assert cli("validate", entry).status == 0


def test_ststnet(cli, shared):
    labels = shared / "labels" / "combined_3class_gt.csv"
    (row,) = cli(
        "score", shared / "submissions" / "megc2019-ststnet", "--labels", labels, "--format", "json"
    ).results
    assert (row["n"], *(round(row[name], 4) for name in ("accuracy", "uf1", "uar"))) == (
        442,
        0.7692,
        0.7353,
        0.7186,
    )
    assert {part["part"]: round(part["uf1"], 4) for part in row["parts"]} == {
        "casme2": 0.8382,
        "samm": 0.6588,
        "smic": 0.6801,
    }
    assert sum(each["precision"] for each in row["classes"]) / 3 == pytest.approx(0.7605, abs=5e-5)


def test_editions_and_counts(shared, ckplus_tree):
    folder = shared / "labels"
    for file, edition, counts in (
        ("20140508", "2014", [246, 147, 246]),
        ("20190701", "2019", [249, 150, 249]),
    ):
        path = folder / f"CASME2-coding-{file}.xlsx"
        loaded = [load_labels("casme2", labels=path, classes=name) for name in ("5", "4", "4-grouped")]
        assert ([len(each.clips) for each in loaded], loaded[0].edition) == (counts, edition)
    assert [len(load_labels("ckplus", data=ckplus_tree, classes=name).clips) for name in (7, 6)] == [327, 309]
    assert load_labels("samm-lv", labels=folder / "SAMM_LongVideos.xlsx").edition == "later"
    assert load_labels("samm-lv", data=folder).edition == "challenge"


def test_blind_against_mdmd(cli, fetched):
    rows = cli(
        "run-baseline", "blind", "--dataset", "casme-sq", "--dataset", "samm-lv", "--format", "json"
    ).results
    f1 = {(row["dataset"], row["type"]): row["f1"] for row in rows}
    assert [f1[cell] for cell in CELLS] == pytest.approx([0.04, 0.004, 0.13, 0.03], rel=0.1)
    macro = cli("compare", "submission.csv", fetched, "--dataset", "samm-lv", "--format", "json").results[0]
    assert macro["difference_interval"][0] > 0
    assert macro["p_value"] < 0.01


def statuses(ran):
    return {check["check"]: check["status"] for check in json.loads(ran.out)["checks"]}


def test_verify_reproduces_table_iii_and_all_396_rows_of_table_ii(cli, shared, ckplus_tree, tmp_path):
    (tmp_path / "real").symlink_to(shared)
    (tmp_path / "ck").symlink_to(ckplus_tree)
    ran = cli("verify", "--data", tmp_path, "--format", "json")
    left = {name for name, status in statuses(ran).items() if status != "passed"}
    assert ran.status == 0
    assert sum(name.startswith("Table II,") for name in statuses(ran)) == 4
    assert {name.split(" on ")[0] for name in left} == {"mdmd", "coherent-flow", "coherent-flow-geometry"}
    assert {statuses(ran)[name] for name in left} == {"not checked"}


def test_verify_fails_on_a_difference(cli, fetched):
    assert cli("verify").status == 0
    lines = fetched.read_text().splitlines()
    fetched.write_text("\n".join(lines[:1] + lines[2:]))
    ran = cli("verify", "--format", "json")
    assert (ran.status, list(statuses(ran).values()).count("FAILED")) == (1, 2)
    shutil.rmtree(fetched.parents[2])
    ran = cli("verify", "--format", "json")
    assert (ran.status, set(statuses(ran).values())) == (2, {"not checked"})


def test_a_later_edition_in_the_data_folder_does_not_fail_verify(cli, shared, fetched):
    shutil.copy(shared / "labels" / "SAMM_LongVideos.xlsx", ".")
    ran = cli("verify", "--data", ".", "--format", "json")
    assert (ran.status, list(statuses(ran).values()).count("passed")) == (0, 8)
