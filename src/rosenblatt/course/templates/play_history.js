// The playground's changes. Each goes into the page's address, so that Back, reload and a shared link all keep it.
const timeline = []; // the address after each change, oldest first. During a drag the state is ahead of it
let position = -1; // in the timeline. Undo and Redo move along it, and so do Back and Forward

function record(address) {
  position += 1;
  timeline.splice(position, Infinity, address);
}

function change(changes) {
  state = { ...state, ...changes };
  const address = addressOf(state);
  const isNew = address !== timeline[position];
  if (isNew) record(address);
  writeAddress(address, isNew);
  tell("");
  retrain();
}

// Undoes a change if `direction` is -1, and redoes one if it is 1.
function travel(direction) {
  const address = timeline[position + direction];
  if (!address) return;
  position += direction;
  state = stateAt(address);
  writeAddress(address, true);
  tell("");
  retrain();
}

// The nearest position at which the timeline has this address, or undefined.
function positionOf(address) {
  const distance = (n) => Math.abs(n - position);
  return [...timeline.keys()].filter((n) => timeline[n] === address).sort((a, b) => distance(a) - distance(b))[0];
}

// A link opens at its sender's step, which is the last if it names none. The bare page opens at the start.
function openAddress() {
  const isBare = /^(#(step=\d+)?)?$/.test(location.hash);
  const found = isBare ? firstState() : stateAt(location.hash);
  state = found ?? firstState();
  const known = positionOf(addressOf(state));
  if (known === undefined) record(addressOf(state));
  else position = known;
  tell(found ? "" : say("play_bad_address"));
  retrain(stepInAddress() ?? (found && !isBare ? Infinity : 0));
}
