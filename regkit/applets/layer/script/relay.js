// Sends input to Python.
const PATIENCE_MS = 3000;
const REST_MS = 400;

// One message is under way at a time. Moves made meanwhile replace each other.
class Relay {
  constructor(model, onSilence) {
    Object.assign(this, { model, onSilence, waiting: [], sent: null, count: 0 });
    this.prefix = Math.random().toString(36).slice(2);
  }

  push(event) {
    const last = this.waiting.at(-1);
    const repeats = last?.kind === event.kind && last.name === event.name;
    if (repeats && event.kind === "nudge") {
      last.x += event.x;
      last.y += event.y;
    } else if (repeats && ["set", "drag", "room"].includes(event.kind)) {
      Object.assign(last, event);
    } else {
      this.waiting.push(event);
    }
    if (!this.sent) this.flush();
  }

  flush() {
    clearTimeout(this.timer);
    this.sent = this.waiting.length ? `${this.prefix}-${++this.count}` : null;
    if (!this.sent) {
      // Python stores the state only now, so that a drag never waits for the disk.
      this.timer = setTimeout(() => this.send({ resting: true }), REST_MS);
      return;
    }
    const events = this.waiting.splice(0);
    this.timer = setTimeout(() => {
      if (events.some((event) => event.kind !== "room")) this.onSilence();
      this.flush();
    }, PATIENCE_MS);
    this.send({ id: this.sent, events });
  }

  send(message) {
    // This throws once the kernel is gone. The timer then reports the silence.
    try { this.model.send({ to: "regkit-applet", ...message }); } catch {}
  }
}
