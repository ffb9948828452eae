// Draws the map. Users' text reaches the page only as text nodes and through fillText.
const find = (selector) => document.querySelector(selector);
const data = JSON.parse(find("#map-data").textContent);
const [canvas, search, chooser, status, list] = ["canvas", "input", "select", "output", "nav"].map(
  (tag) => find(`#map ${tag}`),
);
const [tip, ring, pen] = [find("#map-tip"), find("#map-ring"), canvas.getContext("2d")];
const [xs, ys, count] = [Uint16Array.from(data.x), Uint16Array.from(data.y), data.x.length];
const rows = Uint32Array.from(xs, (_, row) => row);
const strays = new Uint8Array(count);
for (const row of data.strays) strays[row] = 1;

const LISTED = 300; // lines beside the map
const REACH = 12; // pixels within which a row answers the pointer
const CELL = 256; // the side of a cell of the grid, of which there are as many across
const MOST_ZOOM = 500;
const [WHITE, STRAY, FADED] = Int32Array.of(0xffffffff, 0xffaaa29a, 0xffebe7e4);

// A prime stride mixes the rows, so that the last label of a sorted file does not cover the others.
const mixed = rows.map((row) => (row * 1000003) % count);

/** Sorts the rows by so many keys. It gives those of one key, or of a range of keys. */
function grouped(keys, keyOf) {
  const starts = new Uint32Array(keys + 2);
  for (const row of rows) starts[keyOf(row) + 2]++;
  for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
  const sorted = new Uint32Array(count);
  for (const row of mixed) sorted[starts[keyOf(row) + 1]++] = row;
  return (key, last = key) => sorted.subarray(starts[key], starts[last + 1]);
}

/** Of some of the members, the one nearest to the others: a mean could lie where none does. */
function heart(members) {
  const stride = Math.ceil(members.length / 80);
  const few = members.filter((_, at) => at % stride === 0);
  const gap = (a, b) => Math.sqrt(Math.hypot(xs[a] - xs[b], ys[a] - ys[b]));
  const sums = Array.from(few, (a) => few.reduce((sum, b) => sum + gap(a, b), 0));
  return few[sums.indexOf(Math.min(...sums))];
}

const inCell = grouped(CELL * CELL, (row) => ((ys[row] / CELL) | 0) * CELL + ((xs[row] / CELL) | 0));
const layers = data.layers.map(({ labels, names, colours }, index) => {
  const membersOf = grouped(names.length, (row) => labels[row]);
  const groups = names.map((name, label) => {
    const [members, [red, green, blue]] = [membersOf(label), colours[label]];
    const ink = (255 << 24) | (blue << 16) | (green << 8) | red;
    const [colour, anchor] = [`rgb(${red},${green},${blue})`, `group-${index}-${label}`];
    return { name, members, ink, colour, anchor, heart: heart(members) };
  });
  const used = groups.filter((group) => group.members.length);
  used.sort((a, b) => b.members.length - a.members.length);
  const inks = Int32Array.from(rows, (row) => (strays[row] ? STRAY : groups[labels[row]].ink));
  return { groupOf: (row) => groups[labels[row]], used, inks };
});

let layer = layers[data.first];
let [width, height, image] = [0, 0, null];
let view = null; // the point in the middle, and the pixels for each unit
let home = null; // the view of all rows
let found = null; // the rows that were searched for, or chosen
let lit = null; // the rows of the group under the pointer in the list
let hovered = -1;
let nameBoxes = [];
let isDue = false;
const spots = new Int32Array(2 * count); // the pixel and the colour of each row in view

const left = (row) => (xs[row] - view.x) * view.scale + width / 2;
const top = (row) => (ys[row] - view.y) * view.scale + height / 2;

function viewOf(members, margin) {
  const ends = (values) => [
    members.reduce((least, row) => Math.min(least, values[row]), Infinity),
    members.reduce((most, row) => Math.max(most, values[row]), 0),
  ];
  const [[x0, x1], [y0, y1]] = [ends(xs), ends(ys)];
  const scale = Math.min(width / Math.max(x1 - x0, 2000), height / Math.max(y1 - y0, 2000));
  return { x: (x0 + x1) / 2, y: (y0 + y1) / 2, scale: scale * margin };
}

/** Blends a disc for each row into the pixels, which is many times quicker than the canvas's arcs. */
function stamp(pixels, members, inks, least) {
  const [across, down, ratio] = [image.width, image.height, image.width / width];
  const scale = view.scale * ratio;
  const [x0, y0] = [across / 2 - view.x * scale, down / 2 - view.y * scale];
  const edge = Math.ceil(6 * ratio);
  let used = 0;
  for (let at = 0; at < members.length; at++) {
    const row = members[at];
    const x = xs[row] * scale + x0;
    const y = ys[row] * scale + y0;
    if (x < edge || y < edge || x >= across - edge || y >= down - edge) continue;
    spots[used++] = (y | 0) * across + (x | 0);
    spots[used++] = inks ? inks[row] : FADED;
  }
  // Discs grow with the zoom, but all together cover a bounded area, which bounds the time too.
  const wanted = Math.max(0.7, 0.17 * Math.sqrt((width * height) / count)) * (view.scale / home.scale) ** 0.35;
  const affordable = Math.sqrt(4e5 / used) / ratio;
  const radius = Math.max(0.6, ratio * Math.min(Math.max(wanted, least), affordable, 5));
  const disc = [];
  for (let y = -edge; y <= edge; y++) {
    for (let x = -edge; x <= edge; x++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(x, y));
      if (cover > 0.1) disc.push(y * across + x, Math.round(200 * cover));
    }
  }
  const shape = Int32Array.from(disc);
  for (let spot = 0; spot < used; spot += 2) {
    // Red and blue are blended in one product.
    const outer = spots[spot + 1] & 0xff00ff;
    const green = spots[spot + 1] & 0xff00;
    for (let part = 0; part < shape.length; part += 2) {
      const at = spots[spot] + shape[part];
      const share = shape[part + 1];
      const old = pixels[at];
      const sum = Math.imul(outer, share) + Math.imul(old & 0xff00ff, 256 - share);
      const middle = (green * share + (old & 0xff00) * (256 - share)) >>> 8;
      pixels[at] = 0xff000000 | ((sum >>> 8) & 0xff00ff) | (middle & 0xff00);
    }
  }
}

/** A long name loses its last terms, or else its end. */
function shortened(name) {
  const start = [...name].slice(0, 26).join("");
  if (start === name) return name;
  return start.includes(", ") ? start.slice(0, start.lastIndexOf(", ")) : `${start}…`;
}

/** The names of the largest groups that have room. */
function drawNames(groups) {
  const size = layer.used.length > 30 ? 12 : 14;
  pen.font = `600 ${size}px system-ui, sans-serif`;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(pen, { lineWidth: 3, strokeStyle: "#ffffffe0", fillStyle: "#1d232a" });
  nameBoxes = [];
  for (const group of groups) {
    const [middle, y] = [left(group.heart), top(group.heart) - size];
    if (middle < 0 || middle > width || y < -size || y > height) continue;
    group.short ??= shortened(group.name);
    const half = (group.half ??= pen.measureText(group.short).width / 2 + 4);
    const box = { group, half, x: Math.max(half, Math.min(middle, width - half)), y: Math.max(y, size) };
    const meets = ({ x, y, half }) => Math.abs(x - box.x) < half + box.half && Math.abs(y - box.y) < 1.9 * size;
    if (nameBoxes.some(meets)) continue;
    nameBoxes.push(box);
    pen.strokeText(group.short, box.x, box.y);
    pen.fillText(group.short, box.x, box.y);
  }
}

function draw() {
  isDue = false;
  const [pixels, chosen] = [new Int32Array(image.data.buffer).fill(WHITE), lit ?? found];
  // In the grid's order, the pixels that are blended stay in cache.
  stamp(pixels, inCell(0, CELL * CELL - 1), chosen ? null : layer.inks, 0);
  if (chosen) stamp(pixels, chosen, layer.inks, chosen.length < 2000 ? 3 : 1.5);
  pen.putImageData(image, 0, 0);
  pen.setTransform(image.width / width, 0, 0, image.width / width, 0, 0);
  const named = chosen && new Set(Array.from(chosen.subarray(0, 5000), layer.groupOf));
  drawNames(layer.used.filter((group) => !named || named.has(group)));
}

function show(next = view) {
  const within = (value) => Math.max(0, Math.min(value, 65535));
  view = { x: within(next.x), y: within(next.y), scale: next.scale };
  point(-1);
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

/** What lies at this pixel stays there. */
function zoom(factor, x = width / 2, y = height / 2) {
  const scale = Math.max(home.scale, Math.min(view.scale * factor, MOST_ZOOM * home.scale));
  const shift = 1 / view.scale - 1 / scale;
  const next = { x: view.x + (x - width / 2) * shift, y: view.y + (y - height / 2) * shift, scale };
  show(scale === home.scale ? home : next);
}

function pan(x, y) {
  show({ ...view, x: view.x - x / view.scale, y: view.y - y / view.scale });
}

/** The row nearest to a pixel, or -1. Rows that were found come before the faded ones. */
function rowAt(x, y) {
  const cell = (pixel, side, middle) =>
    Math.max(0, Math.min(CELL - 1, Math.floor((middle + (pixel - side / 2) / view.scale) / CELL)));
  let [best, least] = [-1, REACH * REACH];
  const offer = (row) => {
    const squared = (left(row) - x) ** 2 + (top(row) - y) ** 2;
    if (squared < least) [best, least] = [row, squared];
  };
  found?.forEach(offer);
  if (best >= 0) return best;
  for (let down = cell(y - REACH, height, view.y); down <= cell(y + REACH, height, view.y); down++) {
    inCell(down * CELL + cell(x - REACH, width, view.x), down * CELL + cell(x + REACH, width, view.x)).forEach(offer);
  }
  return best;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function dot(group) {
  const made = element("i");
  made.style.background = group.colour;
  return made;
}

/** Rings a row and tells of it. */
function point(row) {
  hovered = row;
  tip.hidden = ring.hidden = row < 0;
  if (row < 0) return;
  const [x, y, group] = [left(row), top(row), layer.groupOf(row)];
  const label = element("small", dot(group), group.name, strays[row] ? " (a stray)" : "");
  tip.replaceChildren(element("b", data.ids[row]), element("div", data.texts[row] ?? ""), label);
  const beside = (at, size, side) => Math.max(0, at + 14 + size > side ? at - 14 - size : at + 14);
  tip.style.translate = `${beside(x, tip.offsetWidth, width)}px ${beside(y, tip.offsetHeight, height)}px`;
  ring.style.translate = `${x}px ${y}px`;
}

/** Goes to the group's line in its table. Without one, it shows the group alone. */
function visit(group) {
  if (!document.getElementById(group.anchor)) return choose(group);
  location.hash = group.anchor;
  document.getElementById(group.anchor).scrollIntoView({ block: "center" });
}

function choose(group) {
  search.value = "";
  listRows((found = group.members.toSorted()), group.name);
  const next = viewOf(found, 0.7);
  show(next.scale > home.scale ? next : home);
}

const counted = (number, what) => `${number.toLocaleString("en")} ${what}${number === 1 ? "" : "s"}`;

function listRows(members, what) {
  const line = (row) => {
    const made = element("button", dot(layer.groupOf(row)), element("span", data.texts[row] || data.ids[row]));
    made.onpointerenter = () => point(left(row) > 0 && left(row) < width && top(row) > 0 && top(row) < height ? row : -1);
    made.onclick = () => {
      show({ x: xs[row], y: ys[row], scale: Math.max(view.scale, 6 * home.scale) });
      point(row);
    };
    return made;
  };
  status.textContent = `${counted(members.length, "row")}: ${what}`;
  list.replaceChildren(...Array.from(members.subarray(0, LISTED), line));
  lit = null;
}

function listGroups() {
  const line = (group) => {
    const size = element("small", group.members.length.toLocaleString("en"));
    const made = element("button", dot(group), element("span", group.name), size);
    made.title = group.name;
    made.onpointerenter = () => ((lit = group.members), show());
    made.onpointerleave = () => ((lit = null), show());
    made.onclick = () => visit(group);
    return made;
  };
  status.textContent = `${counted(count, "row")} in ${counted(layer.used.length, "group")}`;
  list.replaceChildren(...layer.used.slice(0, LISTED).map(line));
}

let lowered = null;

/** Finds the rows that have every word of the search in their id, their text or their group's name. */
function refresh() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  found = words.length ? rows : null;
  for (const word of words) {
    lowered ??= data.ids.map((id, row) => `${id} ${data.texts[row] ?? ""}`.toLowerCase());
    const named = new Set(layer.used.filter((group) => group.name.toLowerCase().includes(word)));
    found = found.filter((row) => lowered[row].includes(word) || named.has(layer.groupOf(row)));
  }
  found ? listRows(found, search.value) : listGroups();
  list.scrollTop = 0;
  show();
}

const pointers = new Map();
let dragged = 0;
const nameAt = (x, y) => nameBoxes.find((box) => Math.abs(box.x - x) < box.half && Math.abs(box.y - y) < 8);

canvas.onpointerdown = (event) => {
  if (event.button) return;
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  dragged = 0;
};
canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
canvas.onpointerleave = (event) => event.pointerType === "touch" || point(-1);
canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
  if (!pointers.has(pointerId)) {
    point(rowAt(x, y));
    canvas.style.cursor = hovered >= 0 || nameAt(x, y) ? "pointer" : "";
    return;
  }
  const [x0, y0] = pointers.get(pointerId);
  pointers.set(pointerId, [x, y]);
  dragged += Math.hypot(x - x0, y - y0);
  const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
  const spread = (x, y) => Math.hypot(x - other[0], y - other[1]) + 1;
  if (other) zoom(spread(x, y) / spread(x0, y0), ...other);
  else if (dragged > 4) pan(x - x0, y - y0);
};
canvas.onclick = ({ offsetX: x, offsetY: y, pointerType }) => {
  if (dragged > 4) return;
  const row = rowAt(x, y);
  // A finger cannot hover, so its first tap does that.
  if (pointerType === "touch" && row !== hovered) return point(row);
  const group = row >= 0 ? layer.groupOf(row) : nameAt(x, y)?.group;
  group ? visit(group) : search.value || refresh();
};
canvas.onwheel = (event) => {
  // With all in view, the wheel goes on to scroll the page.
  if (event.deltaY > 0 && view.scale === home.scale) return;
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), event.offsetX, event.offsetY);
};
const showAll = () => ((view = home), refresh());
canvas.onkeydown = (event) => {
  const way = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
  const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || !(way || factor)) return;
  event.preventDefault();
  way ? pan(...way) : zoom(factor);
};
[() => zoom(2), () => zoom(0.5), showAll].forEach((act, at) => (find("#map-zoom").children[at].onclick = act));
search.oninput = refresh;
chooser.append(...data.layers.map(({ title }) => element("option", title)));
chooser.selectedIndex = data.first;
chooser.hidden = layers.length < 2;
chooser.onchange = () => ((layer = layers[chooser.selectedIndex]), refresh());

// Each group's line in a table leads back here.
layers.forEach(({ used }, index) => {
  for (const group of used) {
    const back = element("button", "Show on the map");
    back.onclick = () => {
      layer = layers[(chooser.selectedIndex = index)];
      choose(group);
      find("#map").scrollIntoView({ block: "center" });
    };
    document.getElementById(group.anchor)?.after(back);
  }
});

function resize() {
  const isHome = view?.scale === home?.scale;
  [width, height] = [Math.max(canvas.clientWidth, 1), Math.max(canvas.clientHeight, 1)];
  const ratio = Math.min(devicePixelRatio, 2);
  [canvas.width, canvas.height] = [Math.ceil(width * ratio), Math.ceil(height * ratio)];
  image = pen.createImageData(canvas.width, canvas.height);
  home = viewOf(rows, 0.93);
  show(isHome ? home : view);
}
resize();
refresh();
new ResizeObserver(resize).observe(canvas);
