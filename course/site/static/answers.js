// Shows the verdict that the build wrote for the chosen letters, and keeps what a reader types.
for (const form of document.querySelectorAll("form.choice")) {
  const show = (answer) => {
    for (const verdict of form.querySelectorAll(".verdict"))
      verdict.hidden = !verdict.dataset.for.split(" ").includes(answer);
  };
  form.onchange = () => show(null);
  form.onsubmit = (event) => {
    event.preventDefault();
    show([...new FormData(form).values()].join("") || "none");
  };
}

for (const box of document.querySelectorAll(".written textarea")) {
  const key = `regkit:1:${location.pathname}#${box.name}`;
  box.value = localStorage.getItem(key) ?? "";
  box.oninput = () => localStorage.setItem(key, box.value);
}
