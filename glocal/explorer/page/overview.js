// The first view: what the archive holds, and how much of it repeats.
"use strict";

const DAY_MS = 86_400_000;
const MAX_DAY_BARS = 90;
const MAX_CHANNEL_BARS = 8;
const STATE_WORDS = {
  failed: "could not be read",
  partial: "could be read only in part",
  missing: "gone from the archive",
  skipped: "skipped",
};

/** Airings over time. A long stretch is drawn several days to a bar. */
function daysChart(days, colour) {
  const [first, last] = [days[0], days.at(-1)].map(({ day }) => Date.parse(day));
  const barMs = DAY_MS * Math.ceil((last - first + DAY_MS) / DAY_MS / MAX_DAY_BARS);
  const sums = Array(Math.floor((last - first) / barMs) + 1).fill(0);
  for (const { day, airings } of days) sums[Math.floor((Date.parse(day) - first) / barMs)] += airings;
  const most = Math.max(...sums);
  const dayAt = (ms) => new Date(ms).toISOString().slice(0, 10);
  const bar = (airings, place) => {
    const [from, to] = [dayAt(first + place * barMs), dayAt(first + (place + 1) * barMs - DAY_MS)];
    const title = `${from === to ? from : `${from} to ${to}`}: ${count(airings, "airing")}`;
    const style = { height: `${(100 * airings) / most}%`, ...tint(colour ?? "") };
    const height = h("span", { style }, sums.length <= 14 && airings > 0 && h("b", number(airings)));
    return h("a", { href: `#/families?first_day=${from}&last_day=${to}`, title }, height);
  };
  return panel(
    "Airings by day",
    barMs > DAY_MS && `${barMs / DAY_MS} days to a bar`,
    h(".days", sums.map(bar)),
    h(".row.spread.muted.small", h("span", dayAt(first)), last > first && h("span", dayAt(last))),
  );
}

function channelsChart(channels, colour) {
  const busiest = channels.toSorted((one, other) => other.airings - one.airings).slice(0, MAX_CHANNEL_BARS);
  const name = (channel) => h("a.clipped", { href: `#/families?${new URLSearchParams({ channel })}` }, channel);
  const rows = busiest.map(({ channel, airings }) => [name(channel), airings, number(airings), colour]);
  return panel("Airings by channel", shownOf(busiest, channels.length), bars(rows));
}

function kindsChart(kinds) {
  const others = (kind) => kinds.map((row) => row.kind).filter((other) => other !== kind);
  const rows = kinds.map(({ kind, families, airings, total_ms }) => [
    h("a", { href: `#/families?${new URLSearchParams({ hide: others(kind) })}` }, capital(kind)),
    airings,
    [count(airings, "airing"), h("span.muted", ` · ${count(families, "family", "families")} · ${duration(total_ms)}`)],
    kindColour(kind),
  ]);
  return panel("What repeats", "", bars(rows));
}

function videosChart(title, aside, videos) {
  const linked = videos.filter((video) => video.originality?.linked_videos);
  const name = (video) => h("a.clipped", { href: `#/videos/${video.id}`, title: video.path }, video.path);
  const row = (video) => [
    name(video),
    video.originality.linked_videos,
    count(video.originality.linked_videos, "video"),
  ];
  return linked.length > 0 && panel(title, aside, bars(linked.map(row)));
}

/** Says what a report leaves out, of the named lists. */
function capNotice(names) {
  const { cap, totals } = overview;
  const cut = names.filter((name) => cap && cap.held[name] < totals[name]);
  const parts = cut.map(
    (name) => `${number(cap.held[name])} of ${number(totals[name])} ${name === "graph" ? "families" : name}`,
  );
  const rest = "those at the top of each list and kind. glocal serve shows the whole store.";
  return (
    cut.length > 0 &&
    notice(`This report is capped at ${number(cap.pictures)} pictures. It holds ${parts.join(", ")}: ${rest}`)
  );
}

function overviewView() {
  const { totals, states, kinds, days, by_channel } = overview;
  const tile = (href, name, value, note) =>
    h("a.tile.panel", { href }, h("span.muted", name), h("strong", value), h("span.muted.small", note));
  const troubles = Object.entries(STATE_WORDS).filter(([state]) => states[state]);
  const trouble = ([state, words]) =>
    h("a", { href: `#/videos?text=state:${state}` }, `${count(states[state], "file")} ${words}`);
  const repeated = totals.duration_ms ? totals.repeated_ms / totals.duration_ms : 0;
  return h(
    ".stack",
    h(".row.spread", h("h1", "Overview"), h(".row.wide", troubles.map(trouble))),
    capNotice(["families", "videos", "duplicates", "stills"]),
    h(
      ".tiles",
      tile("#/videos", "Videos", number(totals.videos), `${duration(totals.duration_ms)} of footage`),
      tile(
        "#/videos?sort=repeated",
        "Repeated",
        percent(repeated),
        `${duration(totals.repeated_ms)} also occurs elsewhere`,
      ),
      tile("#/families", "Families", number(totals.families), `${count(totals.airings, "airing")} in all`),
      tile(
        "#/graph",
        "Links",
        number(totals.links),
        totals.stills ? `and ${count(totals.stills, "still")}` : "pairs of matching stretches",
      ),
      tile(
        "#/duplicates",
        "Duplicates",
        totals.duplicates ? bytes(totals.duplicate_bytes) : "None",
        totals.duplicates ? `${bytes(totals.identical_bytes)} in identical files` : "no video lies wholly in another",
      ),
    ),
    totals.families === 0 && h("p.empty.panel", "No footage occurs twice in this archive."),
    totals.families > 0 && [
      h(".row.spread", h("h2", "Most aired"), h("a", { href: "#/families" }, "All families")),
      h(".cards.single", overview.most_aired.map(familyCard)),
      h(
        ".columns",
        kindsChart(kinds),
        days.length > 0 && daysChart(days),
        by_channel.length > 0 && channelsChart(by_channel),
        videosChart("Most linked videos", "videos that each shares footage with", overview.most_linked),
        videosChart("Compilations", "videos that each shares excerpts with", overview.hubs),
      ),
    ],
  );
}
