import * as vscode from "vscode";
import type { Verbs } from "@protocol";

export type Theme = NonNullable<Verbs["attach"]["params"]["theme"]>;

const palette = (colours: string) => colours.split(" ").map((colour) => `#${colour}`);

const DARK: Theme = {
  foreground: "#cccccc",
  background: "#1f1f1f",
  palette: palette("000000 cd3131 0dbc79 e5e510 2472c8 bc3fbc 11a8cd e5e5e5 666666 f14c4c 23d18b f5f543 3b8eea d670d6 29b8db e5e5e5"),
};
const LIGHT: Theme = {
  foreground: "#3b3b3b",
  background: "#ffffff",
  palette: palette("000000 cd3131 107c10 949800 0451a5 bc05bc 0598bc 555555 666666 cd3131 14ce14 b5ba00 0451a5 bc05bc 0598bc a5a5a5"),
};

/** The terminal's colours as last read under this kind of theme, or the editor's usual ones until then. */
export class Colours {
  constructor(private readonly storage: vscode.Memento) {}

  get theme(): Theme {
    const { kind } = vscode.window.activeColorTheme;
    const light = kind === vscode.ColorThemeKind.Light || kind === vscode.ColorThemeKind.HighContrastLight;
    return this.storage.get<Theme>(this.key) ?? (light ? LIGHT : DARK);
  }

  learn(theme: Theme): void {
    void this.storage.update(this.key, theme);
  }

  private get key(): string {
    return `colours.${vscode.window.activeColorTheme.kind}`;
  }
}
