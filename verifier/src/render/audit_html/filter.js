// Filters the landings by grade and text. The form stays hidden where scripts are off.

const form = document.querySelector("form");
const grade = document.querySelector("select");
const words = document.querySelector("input");
const shown = document.querySelector("output");
const landings = Array.from(document.querySelectorAll("details"));
/** @type {string[]} */
const texts = [];

/**
 * @param {string} wanted A class of the landings to show, or nothing for all.
 * @param {string} query Words that must all appear.
 * @returns {string} How many are shown.
 */
function filter(wanted, query) {
  const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
  landings.forEach((landing, index) => {
    /** @param {string} term */
    const mentions = (term) => {
      texts[index] ??= (landing.textContent ?? "").toLowerCase();
      return texts[index].includes(term);
    };
    landing.hidden = !((wanted === "" || landing.classList.contains(wanted)) && terms.every(mentions));
  });
  document.querySelectorAll(".batch").forEach((batch) => {
    batch.toggleAttribute("hidden", !batch.querySelector("details:not([hidden])"));
  });
  return `${landings.filter((landing) => !landing.hidden).length} of ${landings.length} shown`;
}

if (form && grade && words && shown) {
  const update = () => {
    shown.textContent = filter(grade.value, words.value);
  };
  form.hidden = false;
  form.addEventListener("input", update);
  form.addEventListener("change", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  // A link cannot jump to a landing that the filter hides.
  document.getElementById("timeline")?.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLAnchorElement && document.getElementById(target.hash.slice(1))?.closest("[hidden]")) {
      form.reset();
      update();
    }
  });
  update();
}
