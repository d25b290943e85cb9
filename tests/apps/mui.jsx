import { Button, Dialog, DialogTitle, Menu, MenuItem, Snackbar, Switch, Tab, Tabs, TextField } from "@mui/material";
import { FormControlLabel, Select } from "@mui/material";
import { useRef } from "react";
import { show, useFaulty } from "./react-stage.jsx";

/** A button, and what it opens. */
function Opener({ children }) {
  const [open, setOpen] = useFaulty(false);
  const button = useRef(null);
  const press = () => setOpen(true);
  return (
    <>
      <Button ref={button} variant="contained" onClick={setOpen && press}>
        Go
      </Button>
      {children({ open, onClose: () => setOpen(false) }, button.current)}
    </>
  );
}

show({
  button: () => <Opener>{({ open }) => <p role="status">{open ? "Finished" : "Waiting"}</p>}</Opener>,
  snackbar: () => <Opener>{(state) => <Snackbar {...state} autoHideDuration={6000} message="Saved" />}</Opener>,
  dialog: () => (
    <Opener>
      {(state) => (
        <Dialog {...state}>
          <DialogTitle>Are you sure</DialogTitle>
        </Dialog>
      )}
    </Opener>
  ),
  menu: () => (
    <Opener>
      {(state, anchor) => (
        <Menu {...state} anchorEl={anchor}>
          <MenuItem onClick={state.onClose}>Rename</MenuItem>
        </Menu>
      )}
    </Opener>
  ),
  switch() {
    const [on, setOn] = useFaulty(false);
    return <FormControlLabel label="Go" control={<Switch checked={on} onChange={(_, next) => setOn(next)} />} />;
  },
  select() {
    const [size, setSize] = useFaulty("Small");
    return (
      <Select value={size} inputProps={{ "aria-label": "Go" }} onChange={(event) => setSize(event.target.value)}>
        <MenuItem value="Small">Small</MenuItem>
        <MenuItem value="Large">Large</MenuItem>
      </Select>
    );
  },
  tabs() {
    const [tab, setTab] = useFaulty(0);
    return (
      <Tabs value={tab} onChange={(_, next) => setTab(next)}>
        <Tab label="Home" />
        <Tab label="Go" />
      </Tabs>
    );
  },
  field() {
    const [text, setText] = useFaulty("");
    return <TextField label="Go" value={text} onChange={(event) => setText(event.target.value)} />;
  },
});
