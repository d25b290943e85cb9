//! From AT-SPI's roles and states to the tree's facts.

use atspi::{Role, State};
use glassledger_schemas::reply::Facts;

use crate::peer::Toolkit;

/// The number of the switch role, which is newer than the `atspi` crate.
const SWITCH: u32 = 130;

/// What every object says of itself.
#[derive(Debug, Clone, Default)]
pub(crate) struct Basics {
    pub(crate) role: u32,
    pub(crate) name: String,
    pub(crate) states: u64,
    /// Without their common prefix.
    pub(crate) interfaces: Vec<String>,
}

impl Basics {
    pub(crate) fn has(&self, state: State) -> bool {
        self.states & state as u64 != 0
    }

    pub(crate) fn offers(&self, interface: &str) -> bool {
        self.interfaces.iter().any(|own| own == interface)
    }

    pub(crate) fn is(&self, roles: &[Role]) -> bool {
        Role::try_from(self.role).is_ok_and(|role| roles.contains(&role))
    }

    /// Early GTK 4 does not say so of a popover.
    pub(crate) fn is_modal(&self) -> bool {
        self.has(State::Modal) || matches!(self.name.as_str(), "GtkPopover" | "GtkTreePopover")
    }

    /// Early GTK 4 calls a nameless widget after its class.
    pub(crate) fn title(&self) -> Option<String> {
        let class = self.name.strip_prefix("Gtk").or(self.name.strip_prefix("Adw"));
        let is_class =
            class.is_some_and(|it| it.starts_with(char::is_uppercase) && it.chars().all(char::is_alphanumeric));
        // It also names one with a mnemonic twice, as in "_Open Open".
        let halves = self.name.split_at_checked(self.name.len() / 2 + 1);
        let plain =
            halves.filter(|(first, second)| first.contains('_') && first.replacen('_', "", 1) == format!("{second} "));
        Some(plain.map_or(&*self.name, |(_, second)| second).to_owned()).filter(|name| !name.is_empty() && !is_class)
    }

    pub(crate) fn aria(&self, toolkit: Toolkit, is_top: bool) -> &'static str {
        use Role as R;
        let is_named = self.title().is_some();
        match Role::try_from(self.role).unwrap_or(R::Unknown) {
            _ if self.role == SWITCH || self.name == "GtkSwitch" => "switch",
            _ if self.name == "GtkDrawingArea" || self.name == "GtkGLArea" => "canvas",
            R::ToolTip => "tooltip",
            R::Menu if is_named && toolkit == Toolkit::Atk => "menuitem",
            R::Menu | R::PopupMenu => "menu",
            R::Alert if is_top => "alertdialog",
            R::Dialog | R::FileChooser | R::ColorChooser | R::FontChooser => "dialog",
            _ if is_top => "window",
            _ if self.is_modal() => "dialog",
            R::Button | R::ToggleButton | R::PushButtonMenu => "button",
            R::CheckBox => "checkbox",
            R::RadioButton => "radio",
            R::MenuBar => "menubar",
            R::MenuItem | R::TearoffMenuItem => "menuitem",
            R::CheckMenuItem => "menuitemcheckbox",
            R::RadioMenuItem => "menuitemradio",
            R::ComboBox => "combobox",
            R::Text | R::Entry | R::PasswordText | R::Editbar | R::Terminal | R::DateEditor => "textbox",
            R::SpinButton => "spinbutton",
            R::Slider | R::Dial => "slider",
            R::ScrollBar if self.offers("Value") => "scrollbar",
            R::ProgressBar => "progressbar",
            R::LevelBar | R::Rating => "meter",
            R::Label | R::Static | R::AcceleratorLabel | R::Caption => "text",
            R::Paragraph => "paragraph",
            R::Heading => "heading",
            R::Link => "link",
            R::PageTab => "tab",
            R::PageTabList => "tablist",
            R::List => "list",
            R::ListBox => "listbox",
            R::ListItem if self.has(State::Selectable) => "option",
            R::ListItem => "listitem",
            R::Table => "table",
            R::Tree => "tree",
            R::TreeTable => "treegrid",
            R::TreeItem => "treeitem",
            R::TableRow => "row",
            R::TableCell => "cell",
            R::ColumnHeader | R::TableColumnHeader => "columnheader",
            R::RowHeader | R::TableRowHeader => "rowheader",
            R::ToolBar => "toolbar",
            R::StatusBar => "status",
            R::Alert | R::Notification | R::InfoBar => "alert",
            R::Canvas | R::DrawingArea => "canvas",
            R::DocumentWeb | R::DocumentFrame | R::DocumentText => "document",
            R::Form => "form",
            R::Log => "log",
            R::Timer => "timer",
            R::Image | R::Icon | R::Animation if is_named => "img",
            R::ScrollPane => "group",
            _ if is_named => "group",
            _ => "generic",
        }
    }

    /// All but the value and the identifier.
    pub(crate) fn facts(&self, toolkit: Toolkit, role: &'static str) -> Facts {
        let is_toggle = self.is(&[Role::ToggleButton]);
        let is_checkable = matches!(role, "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio");
        let is_field = matches!(role, "textbox" | "spinbutton");
        // Qt also calls a plain button pressed, while it is down.
        let is_latched = role == "button" && toolkit == Toolkit::Gtk4 && self.has(State::Pressed);
        // A cell of GTK 3's that shows neither text nor a picture is a box to tick.
        let is_tick = role == "cell"
            && toolkit == Toolkit::Atk
            && self.name.is_empty()
            && self.offers("Action")
            && !self.offers("Text")
            && !self.offers("Image");
        // Qt marks its current tab as focused.
        let is_qt_tab = role == "tab" && toolkit == Toolkit::Qt;
        Facts {
            role: role.into(),
            title: self.title(),
            checked: (is_checkable
                || is_tick
                || (!is_toggle && (self.has(State::Checkable) || self.has(State::Checked))))
            .then(|| self.has(State::Checked)),
            pressed: (is_toggle || is_latched).then(|| self.has(State::Checked) || self.has(State::Pressed)),
            expanded: self.has(State::Expandable).then(|| self.has(State::Expanded)),
            selected: (is_qt_tab
                || (self.has(State::Selectable) && matches!(role, "tab" | "option" | "treeitem" | "row" | "cell")))
            .then(|| self.has(State::Selected) || (is_qt_tab && self.has(State::Focused))),
            mixed: is_checkable && self.has(State::Indeterminate),
            // GTK 3 withholds `enabled` from a mixed box, and GTK 4 from everything.
            disabled: !self.has(State::Sensitive) && !matches!(role, "generic" | "text" | "img"),
            readonly: is_field && (self.has(State::ReadOnly) || (role == "textbox" && !self.has(State::Editable))),
            required: self.has(State::Required),
            invalid: self.has(State::InvalidEntry),
            protected: self.is(&[Role::PasswordText]),
            // In Qt the current item of every list is focused, wherever the keyboard is.
            focused: self.has(State::Focused)
                && !(toolkit == Toolkit::Qt
                    && matches!(role, "option" | "listitem" | "cell" | "treeitem" | "tab" | "menubar")),
            ..Facts::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Basics;

    #[test]
    fn early_gtk_4_names_are_cleaned_and_others_kept() {
        let names = [
            ("GtkEntry", None),
            ("S_elect all Select all", Some("Select all")),
            ("a_b é", Some("a_b é")),
            ("Gtk rocks", Some("Gtk rocks")),
        ];
        for (name, title) in names {
            assert_eq!(Basics { name: name.into(), ..Basics::default() }.title().as_deref(), title);
        }
    }
}
