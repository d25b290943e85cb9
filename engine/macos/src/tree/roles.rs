//! The system's roles and subroles as ARIA's.

/// `None` for what is no part of the app's content: a tooltip, a grip, or a column, which repeats its rows' cells.
pub(super) fn aria(role: &str, subrole: &str) -> Option<&'static str> {
    Some(match (role, subrole) {
        ("AXHelpTag" | "AXGrowArea" | "AXColumn" | "AXValueIndicator" | "AXMatte", _) => return None,
        (_, "AXDialog" | "AXSystemDialog" | "AXApplicationDialog") | ("AXSheet" | "AXPopover", _) => "dialog",
        (_, "AXApplicationAlertDialog") => "alertdialog",
        (_, "AXApplicationAlert") => "alert",
        (_, "AXApplicationStatus") => "status",
        (_, "AXApplicationLog") => "log",
        (_, "AXApplicationTimer") => "timer",
        (_, "AXLandmarkBanner") => "banner",
        (_, "AXLandmarkComplementary") => "complementary",
        (_, "AXLandmarkContentInfo") => "contentinfo",
        (_, "AXLandmarkMain") => "main",
        (_, "AXLandmarkNavigation") => "navigation",
        (_, "AXLandmarkRegion") => "region",
        (_, "AXLandmarkSearch") => "search",
        (_, "AXTabPanel") => "tabpanel",
        (_, "AXTabButton") => "tab",
        (_, "AXSwitch") => "switch",
        (_, "AXSearchField") => "searchbox",
        (_, "AXSortButton") => "columnheader",
        (_, "AXOutlineRow") => "treeitem",
        (_, "AXToggle") | ("AXButton" | "AXMenuButton" | "AXDisclosureTriangle" | "AXColorWell", _) => "button",
        ("AXApplication", _) => "application",
        ("AXWindow", _) => "window",
        ("AXDrawer", _) => "complementary",
        ("AXCheckBox", _) => "checkbox",
        ("AXRadioButton", _) => "radio",
        ("AXRadioGroup", _) => "radiogroup",
        ("AXPopUpButton" | "AXComboBox", _) => "combobox",
        ("AXTextField" | "AXTextArea" | "AXSecureTextField", _) => "textbox",
        ("AXStaticText", _) => "text",
        ("AXHeading", _) => "heading",
        ("AXLink", _) => "link",
        ("AXImage", _) => "img",
        ("AXSlider", _) => "slider",
        ("AXIncrementor" | "AXDateField" | "AXTimeField" | "AXDateTimeArea", _) => "spinbutton",
        ("AXProgressIndicator" | "AXBusyIndicator", _) => "progressbar",
        ("AXLevelIndicator" | "AXRelevanceIndicator", _) => "meter",
        ("AXScrollBar", _) => "scrollbar",
        ("AXSplitter", _) => "separator",
        ("AXToolbar", _) => "toolbar",
        ("AXTabGroup", _) => "tablist",
        ("AXMenuBar", _) => "menubar",
        ("AXMenu", _) => "menu",
        ("AXMenuBarItem" | "AXMenuItem", _) => "menuitem",
        ("AXTable", _) => "table",
        ("AXOutline" | "AXBrowser", _) => "tree",
        ("AXGrid", _) => "grid",
        ("AXList", _) => "list",
        ("AXRow", _) => "row",
        ("AXCell", _) => "cell",
        ("AXWebArea", _) => "document",
        _ => "generic",
    })
}

/// Containers and labels call themselves disabled, and mean nothing by it.
pub(super) fn takes_input(aria: &str) -> bool {
    let is_pressed =
        matches!(aria, "button" | "checkbox" | "radio" | "switch" | "tab" | "link" | "menuitem" | "columnheader");
    is_pressed || matches!(aria, "textbox" | "searchbox" | "combobox" | "slider" | "spinbutton")
}

/// The buttons of a title bar have no names of their own.
pub(super) fn stock_title(subrole: &str) -> Option<&'static str> {
    Some(match subrole {
        "AXCloseButton" => "Close window",
        "AXMinimizeButton" => "Minimize window",
        "AXZoomButton" => "Zoom window",
        "AXFullScreenButton" => "Full screen",
        _ => return None,
    })
}
