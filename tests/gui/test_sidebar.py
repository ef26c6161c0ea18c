"""The stages' cards, the themes and the navigator."""

import numpy as np
import pytest
from drawn import shapes, spoilt
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtWidgets import QWidget

import bei_studio as bei
from bei_studio.gui import recent
from bei_studio.gui.canvas.images import to_pixels
from bei_studio.gui.theme import choose_theme
from bei_studio.gui.window import Window
from bei_studio.imaging.masks import Mask

Key = Qt.Key


def test_the_button_says_what_it_does_and_the_usual_scales_are_one_click(user, photo_file):
    user.opens(photo_file)
    panel = user.sidebar.upscale
    assert [each for each in user.sidebar.cards if each.isVisible()] == [panel] and panel.go.text() == "Upscale 4×"
    user.clicks(panel.usual.buttons["8×"])
    assert panel.summary() == "8×, to 672 × 480 px" and panel.go.text() == "Export…"
    user.types(panel.scale.box, "3")
    assert not any(button.isChecked() for button in panel.usual.buttons.values())


@pytest.mark.parametrize(
    ("stage", "choices", "summary"),
    [
        ("demosaic", {"demosaic": True, "simulate": True, "pattern": "GRBG"}, "GRBG, simulated"),
        ("repair", {"repairs": bei.Recipe().repairing(Mask.of(np.eye(60, 84))).repairs}, "1 repair"),
        ("crop", {"crop": (2, 2, 40, 30), "rotate": 90}, "28 × 38 px, turned 90°"),
        ("upscale", {"size": (168, None)}, "2×, to 168 × 120 px"),
        ("look", {"blur": 0.15, "noise": 0.02}, "Sharpness 75%, grain 2.0%"),
        ("tone", {"exposure": 1, "black": 0.1}, "Exposure +1, levels"),
    ],
)
def test_a_switch_puts_a_stage_aside_and_brings_it_back(user, photo_file, stage, choices, summary):
    user.opens(photo_file)
    panel = getattr(user.sidebar, stage)
    card = user.sidebar.cards[panel]
    assert not card.switch.isChecked()
    user.studio.change(**choices)
    user.waits()
    assert card.switch.isChecked() and card.heading.accessibleDescription() == summary
    user.switches(panel)
    assert user.document.recipe == bei.Recipe() and not card.switch.isChecked()
    user.switches(panel)
    assert user.document.recipe == bei.Recipe(**choices)
    user.presses(Key.Key_Z, control=True)
    assert not card.switch.isChecked()


def test_a_switch_with_nothing_to_bring_back_starts_its_stage(user, tmp_path):
    bei.write(tmp_path / "a.png", spoilt(shapes(60, 84), noise=0.05))
    user.opens(tmp_path / "a.png")
    sidebar = user.sidebar
    user.switches(sidebar.upscale)
    assert user.document.recipe.scale == 4 and sidebar.cards[sidebar.clean].switch.isChecked()
    user.switches(sidebar.clean)
    assert user.document.camera.clean == 0
    user.switches(sidebar.clean)
    assert user.document.recipe.clean is None
    user.switches(sidebar.crop)
    assert user.studio.task == "crop" and sidebar.cards[sidebar.crop].switch.isChecked()
    user.clicks(sidebar.go)
    assert sidebar.unfolded is sidebar.upscale and not sidebar.cards[sidebar.crop].switch.isChecked()


def test_more_sharpness_is_sharper(user, photo_file):
    user.opens(photo_file)
    user.clicks(user.sidebar.go)
    slopes = []
    for percent in ("30", "100"):
        user.types(user.sidebar.look.sharpness.box, percent)
        slopes.append((np.diff(user.sees()[5:-5, 5:-5].astype(float), axis=1) ** 2).mean())
    assert slopes[1] > 1.2 * slopes[0] and user.sidebar.look.blur.value() == 0


def test_no_panel_is_cut_off_beside_a_scroll_bar(user, photo_file):
    user.opens(photo_file)
    user.studio.change(prior="bei")
    user.window.resize(1000, 420)
    area = user.sidebar.area
    for panel, card in user.sidebar.cards.items():
        user.unfolds(panel)
        assert area.verticalScrollBar().isVisible() and panel.minimumSizeHint().width() <= panel.width(), panel.title
        for widget in card.findChildren(QWidget):
            right = widget.mapTo(area.viewport(), widget.rect().topRight()).x()
            assert widget.isWindow() or not widget.isVisible() or right < area.viewport().width(), panel.title


def test_every_part_and_the_icons_follow_the_theme(user, photo_file):
    user.opens(photo_file)
    user.presses(Key.Key_I, control=True)
    window = user.window
    for name, is_light in (("Dark", False), ("Light", True)):
        choose_theme(name)
        user.waits()
        for part in (user.sidebar, window.menus.toolbar, window.status, window.drawer):
            assert (np.median(to_pixels(part.grab().toImage())[..., :3]) > 128) == is_light
        icon = to_pixels(window.menus.open.icon().pixmap(20).toImage())
        assert (icon[icon[..., 3] > 200, :3].mean() < 128) == is_light


def test_the_navigator_shows_when_zoomed_in_and_moves_the_view(user, photo_file):
    user.opens(photo_file)
    navigator = user.window.navigator
    assert not navigator.isVisible()
    user.studio.viewport.zoom_to(32)
    user.waits()
    user.clicks(navigator, QPoint(navigator.width() * 3 // 4, navigator.height() // 3))
    left, top, right, bottom = user.studio.visible
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx((63, 20), abs=1.5)
    user.presses(Key.Key_0, control=True)
    assert not navigator.isVisible()


def test_what_the_first_release_remembered_still_loads(user, photo_file):
    user.window.resize(777, 555)
    kept = {"geometry": user.window.saveGeometry(), "prior": "huber", "strip": "true", "repair_each_stroke": "true"}
    for name, value in (kept | {"recent": [str(photo_file)]}).items():
        QSettings().setValue(name, value)
    window = Window()
    recipe = window.document.recipe
    assert (recipe.prior, recipe.strip, window.height()) == ("huber", True, 555) and recent.files() == [photo_file]
    assert window.sidebar.repair.each_stroke.isChecked()
    window.shut_down()
    window.deleteLater()
