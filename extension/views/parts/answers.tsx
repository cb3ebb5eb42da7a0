// The means to answer an ask: one question's choices and text, or a form of several.
import { useRef } from "preact/hooks";
import type { Ask, Choice, Question } from "@protocol";
import type { Answer } from "../../src/messages";
import { toggled, useKept } from "../kept";
import { Icon, TextBox } from "./controls";

interface Entry {
  choice: string[];
  text: string;
}
const BLANK: Entry = { choice: [], text: "" };

const isFilled = ({ choice, text }: Entry) => choice.length > 0 || text.trim() !== "";
const toAnswer = ({ choice, text }: Entry) => ({ ...(choice.length > 0 && { choice }), ...(text.trim() && { text }) });

export interface Answering {
  ask: Ask;
  locked: boolean;
  submit: (answer: Omit<Answer, "key">) => void;
}

export function Single({ ask, locked, submit, brief }: Answering & { brief: boolean }) {
  const [entry, change] = useKept(ask.key, "entry", BLANK);
  const reasoned = brief ? undefined : ask.choices.find(({ takesText }) => takesText);
  const pick = ({ id, takesText }: Choice) => {
    if (ask.multiSelect) change((old) => ({ ...old, choice: toggled(old.choice, id) }));
    else submit(toAnswer({ choice: [id], text: takesText ? entry.text : "" }));
  };
  const send = () => {
    if (isFilled(entry)) submit(toAnswer(ask.freeText || !reasoned ? entry : { ...entry, choice: [reasoned.id] }));
  };
  return (
    <>
      <Choices choices={ask.choices} ticks={ask.multiSelect ? entry.choice : undefined} {...{ locked, brief, pick }} multiple />
      {(ask.freeText || reasoned) && (
        <TextBox
          label={ask.freeText ? "Type an answer" : `Reason, sent with “${reasoned?.label}”`}
          value={entry.text}
          onChange={(text) => change((old) => ({ ...old, text }))}
          onSubmit={send}
        />
      )}
      {(ask.multiSelect || entry.text.trim()) && (
        <button class="primary" aria-disabled={locked || !isFilled(entry)} onClick={send}>
          {ask.freeText || !reasoned ? "Submit" : `Send with “${reasoned.label}”`}
        </button>
      )}
    </>
  );
}

export function Form({ ask, locked, submit }: Answering) {
  const [entries, change] = useKept<Partial<Record<string, Entry>>>(ask.key, "form", {});
  const form = useRef<HTMLDivElement>(null);
  const entryFor = ({ id }: Question) => entries[id] ?? BLANK;
  const complete = ask.questions.every((question) => isFilled(entryFor(question)));
  const send = () => {
    if (complete) submit({ answers: Object.fromEntries(ask.questions.map((each) => [each.id, toAnswer(entryFor(each))])) });
  };

  const field = (question: Question, index: number) => {
    const { id, header, text, choices, multiSelect, freeText } = question;
    const entry = entryFor(question);
    // Where only one answer counts, a choice and a typed text displace each other.
    const enter = (part: Partial<Entry>) => change((old) => ({ ...old, [id]: { ...(multiSelect ? entry : BLANK), ...part } }));
    const pick = (choice: Choice) => {
      enter({ choice: multiSelect ? toggled(entry.choice, choice.id) : [choice.id] });
      if (!multiSelect) (form.current?.children[index + 1] as HTMLElement).focus();
    };
    return (
      <fieldset key={id} tabIndex={-1}>
        <legend>{header && <span class="chip">{header}</span>} {text}</legend>
        <Choices choices={choices} ticks={entry.choice} multiple={multiSelect} brief={false} {...{ locked, pick }} />
        {freeText && <TextBox label="Type an answer" value={entry.text} onChange={(typed) => enter({ text: typed })} onSubmit={send} />}
      </fieldset>
    );
  };
  return (
    <div class="form" ref={form}>
      {ask.questions.map(field)}
      <button class="primary" aria-disabled={locked || !complete} onClick={send}>Submit</button>
    </div>
  );
}

interface ChoicesProps {
  choices: Choice[];
  /** The choices made so far. Without it, a choice is the answer itself. */
  ticks?: string[];
  multiple: boolean;
  locked: boolean;
  brief: boolean;
  pick: (choice: Choice) => void;
}

function Choices({ choices, ticks, multiple, locked, brief, pick }: ChoicesProps) {
  if (choices.length === 0) return null;
  return (
    <div class={brief ? "choices" : "choices stacked"} role={ticks && !multiple ? "radiogroup" : undefined}>
      {choices.map((choice, index) => {
        const number = choice.digit ?? index + 1;
        const digit = number >= 1 && number <= 9 ? String(number) : undefined;
        const ticked = ticks?.includes(choice.id);
        const face = (
          <>
            {digit && <kbd aria-hidden="true">{digit}</kbd>}
            <span class="words">
              {choice.label}
              {!brief && choice.description && <small>{choice.description}</small>}
            </span>
            {ticks && <span class="tick">{ticked && <Icon name={multiple ? "check" : "circle-filled"} />}</span>}
          </>
        );
        const common = {
          class: "choice",
          title: choice.description || undefined,
          "data-digit": digit,
          "data-choice": choice.id,
          "aria-keyshortcuts": digit,
          "aria-disabled": locked,
          onClick: () => locked || pick(choice),
        };
        return ticks ? (
          <button key={choice.id} {...common} role={multiple ? "checkbox" : "radio"} aria-checked={ticked}>{face}</button>
        ) : (
          <button key={choice.id} {...common}>{face}</button>
        );
      })}
    </div>
  );
}
