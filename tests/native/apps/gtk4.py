"""A GTK 4 app: a working and a dead button, a check box, a field, a drop-down list, a menu and a dialog."""

import gi

gi.require_version("Gtk", "4.0")
from gi.repository import Gio, GLib, Gtk  # noqa: E402

GLib.set_prgname("four")
window = Gtk.Window(title="Four", default_width=420, default_height=420)
status = Gtk.Label(label="Waiting")
go, ask = Gtk.Button(label="_Go", use_underline=True), Gtk.Button(label="Ask")
go.connect("clicked", lambda _: status.set_text("Finished"))


def show_dialog(_):
    dialog = Gtk.MessageDialog(transient_for=window, modal=True, text="Sure?", buttons=Gtk.ButtonsType.OK)
    dialog.connect("response", lambda *_: dialog.destroy())
    dialog.present()


ask.connect("clicked", show_dialog)
wave, actions, menu = Gio.SimpleAction(name="wave"), Gio.SimpleActionGroup(), Gio.Menu()
wave.connect("activate", lambda *_: status.set_text("Waved"))
actions.add_action(wave)
window.insert_action_group("own", actions)
menu.append("Wave", "own.wave")
locked = Gtk.Box(sensitive=False)
locked.append(Gtk.Button(label="Locked"))
column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=8)
for part in (
    status,
    go,
    Gtk.Button(label="Dead"),
    ask,
    locked,
    Gtk.CheckButton(label="Agree"),
    Gtk.Entry(placeholder_text="Name"),
    Gtk.Entry(text="open sesame", visibility=False),
    Gtk.DropDown.new_from_strings(["Red", "Green", "Blue"]),
    Gtk.MenuButton(label="More", menu_model=menu),
):
    column.append(part)
window.set_child(column)
window.present()
GLib.MainLoop().run()
