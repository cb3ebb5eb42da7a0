// It takes a round trip for the host to move the keyboard. A key that is pressed meanwhile lands where the keyboard
// was, and must answer nothing there.

/** Counted since the window opened. A page is told `ended`, and gives it back with what a key did. */
export const moves = { begun: 0, ended: 0 };

export const isMoving = () => moves.begun > moves.ended;

/** Whether a move has begun that the page had not drawn. A click gives no count, since it lands where it is aimed. */
export const isOvertaken = (drawn: number | undefined) => typeof drawn === "number" && drawn < moves.begun;
