"""A Qt app with the controls whose accessibility says less than a person sees."""

from PyQt5 import QtWidgets as W

app = W.QApplication([])
window, body, status = W.QMainWindow(), W.QWidget(), W.QLabel("Waiting")
form = W.QFormLayout(body)
window.setCentralWidget(body)
form.addRow(status)
for label, handler in [
    ("Go", lambda: status.setText("Finished")),
    ("Dead", lambda: None),
    ("Ask", lambda: W.QMessageBox.question(window, "Question", "Sure?")),
]:
    form.addRow(W.QPushButton(label, clicked=handler))
form.addRow("Password", W.QLineEdit(echoMode=W.QLineEdit.Password))
for label, options in [("Fruit", ["Apple", "Plum"]), ("Size", ["Small", "Large"])]:
    combo = W.QComboBox()
    combo.addItems(options)
    form.addRow(label, combo)
tabs = W.QTabWidget()
for label in ("First", "Second", "Locked"):
    tabs.addTab(W.QLabel(f"{label} page"), label)
tabs.setTabEnabled(2, False)
table, tree = W.QTableWidget(80, 1), W.QTreeWidget()
for row in range(80):
    table.setItem(row, 0, W.QTableWidgetItem(f"Row {row}"))
table.itemClicked.connect(lambda item: status.setText(f"Chose {item.text()}"))
tree.addTopLevelItems([W.QTreeWidgetItem([name]) for name in ("Plum", "Root")])
tree.itemClicked.connect(lambda item: status.setText(f"Chose {item.text(0)}"))
for part in (tabs, table, tree):
    form.addRow(part)
window.menuBar().addMenu("File").addAction("Save", lambda: status.setText("Saved"))
window.show()
app.exec()
