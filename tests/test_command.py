import csv
import os
import subprocess
import sys

import numpy as np
import pytest
from drawn import psnr, shapes

import bei_studio as bei
from bei_studio.batch import running
from bei_studio.batch.jobs import Job
from bei_studio.batch.planning import plan
from bei_studio.batch.running import State, run_batch
from bei_studio.files import atomic
from bei_studio.files.formats import Dump
from bei_studio.scene.bayer import mosaic_of


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    for seed, name in enumerate(["a.jpg", "a.png", "sub/a.png", "sub/写真 [2].tif"]):
        bei.write(tmp_path / "in" / name, shapes(20, 30, seed))
    (tmp_path / "in/notes.txt").write_text("no picture")
    (tmp_path / "in/._a.jpg").write_text("a Mac's side file")
    return tmp_path / "in"


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("option", "size"),
    [("--scale 2.5", (210, 150)), ("--width 168", (168, 120)), ("--height 30", (42, 30)), ("--size 99x200", (99, 200))],
)
def test_upscale_equals_the_api(option, size, run, photo_file, photo):
    assert run(f"upscale photo.png -o out.png {option}")[0] == 0
    assert (bei.read("out.png").pixels == bei.upscale(photo, size=size)).all()


def test_the_command_needs_no_display_and_no_qt(photo_file):
    script = "import sys, bei_studio.cli as cli; sys.exit(cli.main() or 'PySide6' in sys.modules)"
    command = [sys.executable, "-c", script, "upscale", photo_file, "-o", photo_file.with_name("b.jpg"), "--scale", "2"]
    subprocess.run(
        command, check=True, env={name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    )
    assert bei.read(photo_file.with_name("b.jpg")).size == (168, 120)


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("upscale none.png -o out.png --scale 2", 1, "no such file"),
        ("upscale photo.png -o none/out.png --scale 2", 1, "does not exist"),
        ("upscale photo.png -o photo.png --scale 2 --overwrite", 1, "one of the inputs"),
        ("upscale photo.png -o out.png --width 99999", 1, "32 times"),
        ("upscale photo.png -o out.png --scale 0", 2, "from 0.1 to 32"),
        ("upscale photo.png -o out.png --scale nan", 2, "from 0.1 to 32"),
        ("upscale photo.png -o out.png --size 3", 2, "WxH"),
        ("upscale photo.png -o out.png", 2, "required"),
        ("upscale photo.png -o out.xyz --scale 2", 2, "must end in"),
        ("upscale photo.png -o out.png --scale 2 --prior magic", 2, "magic"),
        ("upscale photo.png -o out.png --scale 2 --nu 2", 2, "no setting nu"),
        ("upscale photo.png photo.png -o out.png --scale 2", 2, "need a folder"),
        ("upscale . -o . --scale 2", 2, "is the input folder"),
        ("upscale photo.png -o new/../photo.png --scale 2 --overwrite", 1, "one of the inputs"),
        ("upscale photo.png -o new/.. --scale 0.5", 1, "one of the inputs"),
        ("compare photo.png -o new/../photo.png --overwrite", 1, "one of the inputs"),
        ("compare photo.png -o s.png --csv ./S.png --overwrite", 1, "cannot both be"),
        ("upscal photo.png", 2, "invalid choice"),
        ("inpaint photo.png -o out.png --mask none.png", 1, "none.png"),
        ("demosaic photo.png -o out.png", 1, "full-colour"),
        ("compare photo.png -o out.png --priors bei,magic", 2, "magic"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(line, code, cause, run, photo_file):
    before = photo_file.read_bytes()
    result, message = run(line)
    assert result == code and cause in message
    assert files_in(photo_file.parent) == ["photo.png"] and photo_file.read_bytes() == before


def test_a_result_is_replaced_only_when_asked(run, photo_file):
    assert run("upscale photo.png -o out.png --scale 2")[0] == 0
    code, message = run("upscale photo.png -o out.png --scale 3")
    assert code == 1 and "--overwrite" in message and bei.read("out.png").size == (168, 120)
    assert run("upscale photo.png -o out.png --scale 3 --overwrite")[0] == 0 and bei.read("out.png").size == (252, 180)


def test_inpaint(run, photo_file, photo):
    mask = np.eye(60, 84, dtype=np.uint8)
    bei.write("mask.png", mask * 255)
    assert run("inpaint photo.png -o out.png --mask mask.png --prior tv --lambda 0.3")[0] == 0
    assert (bei.read("out.png").pixels == bei.inpaint(photo, mask, prior="tv", lambda_=0.3, grain=True)).all()
    assert run("inpaint photo.png -o plain.png --mask mask.png --no-grain")[0] == 0
    assert (bei.read("plain.png").pixels == bei.inpaint(photo, mask)).all()


def test_demosaic_finds_the_diagonal_and_can_simulate(run, photo_file, photo):
    bei.write("mosaic.png", mosaic_of(photo, "GRBG"))
    code, message = run("demosaic mosaic.png -o out.png")
    assert code == 0 and "GRBG or GBRG" in message and psnr(bei.read("out.png").pixels, photo) > 38
    code, message = run("demosaic photo.png -o big.png --simulate --scale 2")
    assert code == 0 and "PSNR" in message and bei.read("big.png").size == (168, 120)


@pytest.mark.parametrize(
    "options", ["--reference photo.png", "--score", "--score --task inpaint", "--score --task demosaic"]
)
def test_compare_writes_a_sheet_and_scores(options, run, photo_file, photo):
    bei.write("=small.png", bei.upscale(photo, 0.5))
    source = "=small.png" if "reference" in options else "photo.png"
    assert run(f"compare {source} -o sheet.png --priors bilinear,learned {options}")[0] == 0
    with photo_file.with_name("sheet.csv").open(encoding="utf-8-sig") as table:
        plain, learned = csv.DictReader(table)
    assert float(learned["psnr"]) > float(plain["psnr"]) and float(learned["mssim"]) > float(plain["mssim"])
    assert not plain["picture"].startswith("=") and bei.read("sheet.png").size[0] > 3 * 84


@pytest.mark.parametrize("prior", ["learned", "bei", "tv"])
def test_a_second_run_loads_no_compiler(prior, photo_file):
    script = "import sys, bei_studio.cli as cli; sys.exit(cli.main() or 3 * ('scipy.linalg' in sys.modules))"
    options = [
        "upscale",
        photo_file,
        "-o",
        photo_file.with_name("b.png"),
        "--scale",
        "2",
        "--overwrite",
        "--prior",
        prior,
    ]
    codes = [subprocess.run([sys.executable, "-c", script, *options]).returncode for _ in range(2)]
    assert codes in ([3, 0], [0, 0])


@pytest.mark.parametrize("hole", [np.s_[:40, :40], np.s_[30:, :], np.s_[:, 1:]])
def test_repairs_can_be_compared_wherever_the_hole_is(hole, photo):
    mask = np.zeros(photo.shape[:2], bool)
    mask[hole] = True
    (result,) = bei.compare_priors(bei.Observation(photo, mask), ["bei"], scale=2)
    assert (result.pixels == bei.upscale(bei.inpaint(photo, mask, prior="bei"), 2, prior="bei")).all()


def test_a_folder_is_mirrored_and_a_bad_picture_stops_nothing(run, folder):
    (folder / "bad.jpg").write_text("no picture either")
    code, message = run("upscale in -o out --scale 2 --format png")
    assert code == 1 and "bad.jpg" in message and "4 done, 2 not a picture, 1 failed" in message
    assert files_in(folder.parent / "out") == ["a-jpg.png", "a.png", "sub/a.png", "sub/写真 [2].png"]


def test_a_run_resumes_and_its_output_is_not_fed_back(run, folder):
    assert run("upscale in -o in/out --scale 2")[0] == 0
    (folder / "out/a.png").unlink()
    code, message = run("upscale in -o in/out --scale 2")
    assert code == 0 and "1 done, 3 already there" in message and len(files_in(folder / "out")) == 4


@pytest.mark.parametrize("seed", range(10))
def test_no_two_inputs_share_a_target(seed, tmp_path):
    rng = np.random.default_rng(seed)
    names = [
        f"{rng.choice(['x', 'y'])}/{rng.choice(['a', 'A', 'a-jpg', 'a-2'])}.{rng.choice(['jpg', 'png', 'bmp', 'PNG'])}"
        for _ in range(20)
    ]
    items = plan([tmp_path / name for name in names], tmp_path / "out", rng.choice([None, ".png"]))
    assert len({str(item.target).lower() for item in items}) == len(items) == len(set(names))


def test_stopping_a_batch_ends_the_work_under_way_and_leaves_no_part_of_it(tmp_path):
    bei.write(tmp_path / "a.png", shapes(20, 30))
    for name in "bcd":
        bei.write(tmp_path / f"{name}.png", np.tile(shapes(100, 100), (15, 15, 1)))
    updates = run_batch(Job(bei.Recipe(scale=4)), plan([tmp_path], tmp_path / "out"))
    next(update for update in updates if update.state is State.DONE)
    updates.close()
    assert files_in(tmp_path / "out") == ["a.png"] and bei.read(tmp_path / "out/a.png").size == (120, 80)


def test_a_cluster_finishes_although_a_worker_is_lost(tmp_path):
    from distributed import Client, LocalCluster

    for seed in range(12):
        bei.write(tmp_path / f"{seed}.png", shapes(150, 150, seed))
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        updates = run_batch(
            Job(bei.Recipe(scale=4)), plan([tmp_path], tmp_path / "out"), scheduler=cluster.scheduler_address
        )
        ends = [next(updates)]
        os.kill(victim, 9)
        ends += updates
    assert [update.state for update in ends] == [State.DONE] * 12 and len(files_in(tmp_path / "out")) == 12
    assert (bei.read(tmp_path / "out/11.png").pixels == bei.upscale(shapes(150, 150, 11), 4)).all()


def flat(path, value):
    path.parent.mkdir(exist_ok=True)
    bei.write(path, np.full((8, 8), value, np.uint8))


def test_stale_results_are_made_again(run, tmp_path):
    source = tmp_path / "in/a.png"
    for value, scale, summary in ((10, 2, "1 done"), (10, 2, "1 already"), (99, 2, "1 done"), (99, 3, "1 done")):
        flat(source, value)
        os.utime(source, (1, 1))
        code, message = run(f"upscale in -o out --scale {scale}")
        assert code == 0 and summary in message
        assert np.array_equal(bei.read("out/a.png").pixels, np.full((8 * scale, 8 * scale), value))


def test_a_new_namesake_gets_its_own_result(run, tmp_path):
    flat(tmp_path / "in/a.tif", 10)
    run("upscale in -o out --scale 2 --format png")
    flat(tmp_path / "in/a.png", 99)
    assert run("upscale in -o out --scale 2 --format png")[0] == 0
    assert [bei.read(name).pixels.max() for name in ("out/a-tif.png", "out/a.png")] == [10, 99]


def test_files_that_are_not_ours_to_replace_are_kept_and_named(run, tmp_path):
    for name in ("in/edited.png", "in/foreign.png", "out/foreign.png", "other/shared.png"):
        flat(tmp_path / name, 10)
    run("upscale other -o out --scale 2")
    run("upscale in -o out --scale 2")
    flat(tmp_path / "out/edited.png", 77)
    flat(tmp_path / "in/shared.png", 99)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    code, message = run("upscale in -o out --scale 3")
    assert code == 1 and before == {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert all(words in message for words in ("edited.png was changed", "foreign.png is not known", "the result of"))


def test_a_jobs_identity_has_the_masks_content(tmp_path):
    identities = []
    for name, value in (("a.png", 0), ("b.png", 0), ("a.png", 9)):
        flat(tmp_path / name, value)
        identities.append(Job(bei.Recipe(), tmp_path / name).identity())
    assert identities[0] == identities[1] != identities[2]


def test_linked_folders_are_followed_and_the_skipped_are_named(run, folder, tmp_path):
    flat(tmp_path / "elsewhere/b.png", 10)
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    (folder / "sub/back").symlink_to(folder)
    code, message = run("upscale in -o out --scale 1")
    assert code == 0 and "5 done" in message and "notes.txt" in message and (tmp_path / "out/linked/b.png").exists()


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_file_saved_during_the_run_is_kept(is_stale, tmp_path):
    class Interrupted(Job):
        def run(self, source, target, report, may_replace):
            return super().run(source, target, lambda _: target.write_text("the user's"), may_replace)

    flat(tmp_path / "in/a.png", 10)
    items = plan([tmp_path / "in"], tmp_path / "out")
    if is_stale:
        list(run_batch(Job(bei.Recipe(scale=3)), items))
    *_, end = run_batch(Interrupted(bei.Recipe(scale=2)), items)
    assert end.state is State.FAILED and "in the meantime" in end.messages[0]
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["the user's"]


def test_only_the_scratch_files_of_ended_runs_are_removed(tmp_path):
    target = tmp_path / "a.png"
    script = "import os, sys, pathlib; from bei_studio.files.atomic import replacing\n"
    subprocess.run([sys.executable, "-c", script + "with replacing(pathlib.Path(sys.argv[1])): os._exit(0)", target])
    with atomic.replacing(target) as live:
        assert len(list(tmp_path.iterdir())) == 2
        atomic.remove_leftovers([target])
        assert list(tmp_path.iterdir()) == [live]


def test_a_folder_of_dumps_is_demosaicked(tmp_path, photo):
    mosaic = mosaic_of(photo, "GBRG")
    for name in ("a.raw", "b.bin"):
        mosaic.tofile(tmp_path / name)
    job = Job(bei.Recipe(), dump=Dump((84, 60), 8, "GBRG"))
    list(run_batch(job, plan([tmp_path], tmp_path / "out", dumps=True)))
    for name in ("a.tif", "b.png"):
        assert (bei.read(tmp_path / "out" / name).pixels == bei.demosaic(mosaic, "GBRG")).all()


@pytest.mark.parametrize(("value", "words"), [(0, "marks nothing"), (255, "88% of the picture")])
def test_a_mask_that_is_probably_a_mistake_is_mentioned(value, words, run, tmp_path):
    flat(tmp_path / "a.png", 10)
    bei.write("mask.png", np.where(np.eye(8), 0, value).astype(np.uint8))
    code, message = run("inpaint a.png -o b.png --mask mask.png --prior tv")
    assert code == 0 and words in message


@pytest.mark.parametrize(("loses_scheduler", "cause"), [(False, "has no workers"), (True, "was lost")])
def test_a_cluster_that_cannot_go_on_ends_in_a_sentence(loses_scheduler, cause, run, photo_file, monkeypatch):
    script = (
        "import time, distributed\n"
        "cluster = distributed.LocalCluster(n_workers=0, host='127.0.0.1', dashboard_address=None)\n"
        "print(cluster.scheduler_address, flush=True)\n"
        "while not cluster.scheduler.tasks: time.sleep(0.02)\n"
    )
    monkeypatch.setattr(running, "PATIENCE", 60 if loses_scheduler else 0.5)
    monkeypatch.setattr(running, "ANSWER_TIME", 3)
    script += "import os; os._exit(0)" if loses_scheduler else "time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as scheduler:
        try:
            code, message = run(f"upscale photo.png -o out --scale 2 --scheduler {scheduler.stdout.readline()}")
        finally:
            scheduler.kill()
    assert code == 1 and cause in message
