"use strict";

const viewer = document.getElementById("viewer");
const mapChoice = viewer.querySelector("select");
const readout = viewer.querySelector("output");
let scene = null;
let shownMap = null;
let pending = Promise.resolve();

// From 0, which is clear, through the colours of the static figures.
function colourMap(...stops) {
  const all = [stops[0], ...stops];
  const channel = (index) => all.map((stop) => stop[index]);
  const places = stops.map((_, i) => 1 + (254 * i) / (stops.length - 1));
  return { R: channel(0), G: channel(1), B: channel(2), A: [0, ...stops.map(() => 255)], I: [0, ...places] };
}

function describe({ mm, values }) {
  const z = values.slice(1).find(({ value }) => value !== 0)?.value;
  const place = [0, 1, 2].map((axis) => Math.round(mm[axis]) + 0).join(", ");
  readout.textContent = `(${place}) mm` + (z ? `, z = ${z.toFixed(2)}` : "");
}

async function startScene() {
  scene = new niivue.Niivue({
    dragAndDropEnabled: false,
    crosshairColor: [1, 1, 1, 0.55],
    crosshairWidth: 0.6,
    crosshairGap: 8,
    fontColor: [1, 1, 1, 1],
    multiplanarPadPixels: 12,
    isNearestInterpolation: true,
    showAllOrientationMarkers: true,
    multiplanarLayout: niivue.MULTIPLANAR_TYPE.ROW,
    multiplanarShowRender: niivue.SHOW_RENDER.NEVER,
    loadingText: "",
  });
  await scene.attachToCanvas(viewer.querySelector("canvas"));
  scene.addColormap("positive", colourMap([190, 30, 25], [245, 120, 10], [255, 225, 60]));
  scene.addColormap("negative", colourMap([35, 70, 190], [25, 150, 230], [130, 235, 245]));
  scene.addColormap("notkept", colourMap([0, 158, 115], [0, 158, 115]));
  scene.onLocationChange = describe;
}

async function loadMap() {
  const { background, significant, others, low, high } = mapChoice.selectedOptions[0].dataset;
  const range = { cal_min: low - 0.01, cal_max: +high, cal_minNeg: 0.01 - low, cal_maxNeg: -high };
  const layers = [
    [background, { colormap: "gray", cal_min: 0, cal_max: 1.25 }],
    [others, { colormap: "notkept", colormapNegative: "notkept", ...range }],
    [significant, { colormap: "positive", colormapNegative: "negative", ...range }],
  ];
  while (scene.volumes.length > 0) scene.removeVolumeByIndex(scene.volumes.length - 1);
  for (const [id, style] of layers.filter(([id]) => id)) {
    const base64 = document.getElementById(id).textContent;
    const volume = await niivue.NVImage.loadFromBase64({ base64, name: `${id}.nii.gz`, ...style });
    scene.addVolume(Object.assign(volume, style));
  }
  shownMap = mapChoice.value;
}

async function show(mm) {
  viewer.hidden = false;
  if (!scene && !document.createElement("canvas").getContext("webgl2")) {
    viewer.querySelector(".fault").hidden = false;
    return;
  }
  if (!scene) await startScene();
  mm ??= scene.frac2mm(scene.scene.crosshairPos);
  if (shownMap !== mapChoice.value) await loadMap();
  scene.scene.crosshairPos = scene.mm2frac(mm);
  scene.drawScene();
  scene.createOnLocationChange();
}

// One change at a time, however fast the reader clicks.
function request(mm) {
  pending = pending.then(() => show(mm)).catch(console.error);
}

for (const row of document.querySelectorAll("tr[data-mm]")) {
  const choose = () => {
    document.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
    row.setAttribute("aria-current", "true");
    mapChoice.value = row.closest("table").dataset.map;
    request(row.dataset.mm.split(" ").map(Number));
  };
  row.addEventListener("click", choose);
  row.addEventListener("keydown", (event) => event.key === "Enter" && choose());
}
mapChoice.addEventListener("change", () => request());
viewer.querySelector("button").addEventListener("click", () => (viewer.hidden = true));
