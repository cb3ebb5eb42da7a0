import { useLayoutEffect, useRef } from "preact/hooks";

export const Icon = ({ name }: { name: string }) => <span class={`codicon codicon-${name}`} aria-hidden="true" />;

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: (button: HTMLElement) => unknown;
}

export function IconButton({ icon, label, onClick }: IconButtonProps) {
  const click = (event: MouseEvent) => {
    event.stopPropagation();
    onClick(event.currentTarget as HTMLElement);
  };
  return (
    <button class="icon" title={label} aria-label={label} onClick={click}>
      <Icon name={icon} />
    </button>
  );
}

interface TextBoxProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  onSubmit: () => unknown;
}

/** Grows with its text. Enter submits, and Shift+Enter starts a new line. */
export function TextBox({ label, value, onChange, onSubmit }: TextBoxProps) {
  const keyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) onSubmit();
  };
  return (
    <textarea
      rows={1}
      placeholder={label}
      aria-label={label}
      value={value}
      data-vscode-context='{"preventDefaultContextMenuItems": false}'
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={keyDown}
    />
  );
}

/** A ref whose element gets the keyboard whenever `wish` is a new object. */
export function useFocusOn<Target extends HTMLElement>(wish: object | undefined) {
  const ref = useRef<Target>(null);
  useLayoutEffect(() => {
    if (wish) ref.current?.focus();
  }, [wish]);
  return ref;
}
