import numpy as np
from drawn import dusty, old_print
from PySide6.QtCore import QPoint, Qt

import bei_studio as bei
from bei_studio.gui.canvas.brush import Tool

PRINT = old_print()


def repairing(user, path, pixels):
    bei.write(path / "a.png", pixels)
    user.opens(path / "a.png")
    user.unfolds(user.sidebar.repair)
    return user.sidebar.repair, user.window.canvas


def test_found_damage_follows_the_slider_and_corrections_stay(user, tmp_path):
    scan = dusty(PRINT)[0]
    page, canvas = repairing(user, tmp_path, scan)
    user.clicks(page.find_damage)
    assert (user.mask == bei.find_damage(scan)).all() and user.mask[:, 95:105].any()
    user.drags(canvas, user.place(20, 190), user.place(60, 190))
    user.clicks(page.tools.buttons[Tool.ERASER])
    user.drags(canvas, user.place(100, 1), user.place(100, 199))
    user.slides(page.sensitivity, 30, 60)
    more = bei.find_damage(scan, page.sensitivity.box.value() / 100)
    assert (user.mask[:, 110:] == more[:, 110:]).all() and more.sum() > bei.find_damage(scan).sum()
    assert not user.mask[:, 95:105].any() and user.mask[186:194, 20:60].all()
    user.presses(Qt.Key.Key_Z, control=True)
    assert page.sensitivity.box.value() == 50
    user.clicks(page.limit)
    user.drags(canvas, *(user.place(*corner) for corner in ((1, 1), (199, 1), (199, 100), (1, 100))))
    mask = user.mask
    assert mask[:100].any() and not mask[101:180].any()
    user.clicks(page.go)
    assert (user.pixels == bei.inpaint(scan, mask, grain=True)).all() and not page.sensitivity.isVisible()


def test_a_spotless_picture_says_so(user, tmp_path):
    page, _ = repairing(user, tmp_path, PRINT)
    user.clicks(page.find_damage)
    assert user.window.status.currentMessage() == "No damage was found." and not user.mask.any()


def test_a_click_takes_a_whole_speck_and_shift_draws_a_line(user, tmp_path):
    picture = np.full((100, 100), 80, np.uint8)
    picture[20:24, 10:40] = 240
    _, canvas = repairing(user, tmp_path, picture)
    user.clicks(canvas, QPoint(*user.place(15, 22)))
    assert user.mask[20:24, 10:40].all() and not user.mask[40:].any()
    user.qtbot.mouseClick(
        canvas, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier, QPoint(*user.place(15, 90))
    )
    assert user.mask[22:90, 12:18].all()


def test_avoiding_and_trying_another_are_kept_in_a_project(user, tmp_path):
    page, canvas = repairing(user, tmp_path, PRINT)
    user.clicks(page.tools.buttons[Tool.RECTANGLE])
    user.drags(canvas, user.place(70, 70), user.place(130, 130))
    mask = user.mask
    user.clicks(page.go)
    user.presses(Qt.Key.Key_A)
    user.drags(canvas, user.place(50, 20), user.place(50, 180))
    user.clicks(page.another)
    avoided = user.document.recipe.avoided.cut()
    wanted = bei.inpaint(PRINT, mask, grain=True, avoid=avoided, seed=1)
    assert avoided[100, 50] and (user.pixels == wanted).all()
    user.saves_project(tmp_path / "a.bei")
    user.opens(tmp_path / "a.bei")
    assert (user.pixels == wanted).all() and (user.document.recipe.avoided.cut() == avoided).all()
