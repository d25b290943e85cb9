import * as Checkbox from "@radix-ui/react-checkbox";
import * as Dialog from "@radix-ui/react-dialog";
import * as Menu from "@radix-ui/react-dropdown-menu";
import * as Tabs from "@radix-ui/react-tabs";
import * as Tooltip from "@radix-ui/react-tooltip";
import { show, useFaulty } from "./react-stage.jsx";

show({
  menu() {
    const [open, setOpen] = useFaulty(false);
    return (
      <Menu.Root open={open} onOpenChange={setOpen}>
        <Menu.Trigger>Go</Menu.Trigger>
        <Menu.Portal>
          <Menu.Content>
            <Menu.Item>Rename</Menu.Item>
          </Menu.Content>
        </Menu.Portal>
      </Menu.Root>
    );
  },
  tabs() {
    const [tab, setTab] = useFaulty("home");
    return (
      <Tabs.Root value={tab} onValueChange={setTab}>
        <Tabs.List>
          <Tabs.Trigger value="home">Home</Tabs.Trigger>
          <Tabs.Trigger value="go">Go</Tabs.Trigger>
        </Tabs.List>
        <Tabs.Content value="home">First panel</Tabs.Content>
        <Tabs.Content value="go">Second panel</Tabs.Content>
      </Tabs.Root>
    );
  },
  checkbox() {
    const [checked, setChecked] = useFaulty(false);
    return (
      <Checkbox.Root aria-label="Go" checked={checked} onCheckedChange={setChecked} style={{ width: 30, height: 30 }}>
        <Checkbox.Indicator>x</Checkbox.Indicator>
      </Checkbox.Root>
    );
  },
  dialog() {
    const [open, setOpen] = useFaulty(false);
    return (
      <Dialog.Root open={open} onOpenChange={setOpen}>
        <Dialog.Trigger>Go</Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Overlay style={{ position: "fixed", inset: 0, background: "#0006" }} />
          <Dialog.Content aria-describedby={undefined} style={{ position: "fixed", inset: 90, background: "white" }}>
            <Dialog.Title>Are you sure</Dialog.Title>
            <Dialog.Close>Close</Dialog.Close>
          </Dialog.Content>
        </Dialog.Portal>
      </Dialog.Root>
    );
  },
  // Hovering opens the tooltip and a press closes it, whether or not the button works.
  tooltip() {
    const [status, setStatus] = useFaulty("Waiting");
    return (
      <Tooltip.Provider delayDuration={0}>
        <Tooltip.Root>
          <Tooltip.Trigger onClick={setStatus && (() => setStatus("Finished"))}>Go</Tooltip.Trigger>
          <Tooltip.Portal>
            <Tooltip.Content side="right">Starts the job</Tooltip.Content>
          </Tooltip.Portal>
        </Tooltip.Root>
        <p role="status">{status}</p>
      </Tooltip.Provider>
    );
  },
});
