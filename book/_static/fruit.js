// For small screens: a picture opens at full size, and a table that does not fit becomes a list.

function enlarge(picture) {
  const dialog = Object.assign(document.createElement("dialog"), {className: "enlarged"});
  const close = Object.assign(document.createElement("button"), {textContent: "Close"});
  dialog.append(close, Object.assign(new Image(), {src: picture.src, alt: picture.alt}));
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.appendChild(dialog).showModal();
}

function fit(table) {
  table.classList.remove("stacked");
  table.classList.toggle("stacked", table.offsetWidth > table.parentElement.clientWidth + 1);
}

addEventListener("DOMContentLoaded", () => {
  for (const picture of document.querySelectorAll("article img:not(a img)")) {
    Object.assign(picture, {tabIndex: 0, role: "button", title: "Enlarge"});
    picture.onclick = () => enlarge(picture);
    picture.onkeyup = event => event.key === "Enter" && enlarge(picture);
  }
  // An observer also sees a table that is unfolded later.
  const observer = new ResizeObserver(changes => requestAnimationFrame(() =>
    changes.forEach(({target}) => fit(target.querySelector("table")))));
  for (const table of document.querySelectorAll("article table")) {
    const heads = [...table.tHead?.rows[0].cells ?? []];
    for (const cell of table.querySelectorAll("td")) { // a row may lack its first cells
      cell.dataset.column = heads.at(cell.cellIndex - cell.parentElement.cells.length)?.textContent ?? "";
    }
    observer.observe(table.parentElement);
  }
});
