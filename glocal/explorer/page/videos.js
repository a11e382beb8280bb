// The lists of videos, duplicates and stills, and the page of one video.
"use strict";

const LIST_ROWS = 25;
const STATE_COLOURS = { failed: "#c22f3b", partial: "#b07400", missing: "#b07400" };

const stateBadge = (video) =>
  video.state !== "ok" && badge(capital(video.state), STATE_COLOURS[video.state], video.reason);
const hubBadge = (video) => video.originality?.hub && badge("Compilation", KIND_COLOURS.excerpt);
const pictureFormat = (video) => video.width && `${video.width}×${video.height} ${video.codec ?? ""}`;

/** Audio and subtitle tracks, which may make a copy of the same picture worth keeping. */
function tracks(video) {
  const of = (kind) => video.tracks.filter((track) => track.kind === kind);
  const words = (track) => [track.codec, track.language].filter(Boolean).join(" ");
  const subtitles = of("subtitle").map(words).join(", ");
  return `audio: ${of("audio").map(words).join(", ") || "none"}${subtitles && ` · subtitles: ${subtitles}`}`;
}

function videosTable(videos) {
  const repeated = ({ originality, duration_ms }) => {
    const share = originality && originality.repeated_ms / duration_ms;
    return originality && h(".gauge", meter(share), h("span.number", percent(share)));
  };
  const name = (video) => [
    h(".row", videoLink(video), stateBadge(video), hubBadge(video)),
    h(".muted.small", video.reason),
  ];
  return table(
    [
      ["", (video) => video.picture && picture(video.picture, ".thumb"), ".narrow"],
      ["Video", name],
      ["Channel", (video) => video.channel],
      ["Aired", (video) => airTime(video.aired_at), ".nowrap"],
      [
        "Length",
        (video) => (video.still ? "image" : video.duration_ms && duration(video.duration_ms)) || null,
        ".number",
      ],
      ["Repeated", repeated, ".narrow"],
      ["Linked videos", (video) => video.originality && number(video.originality.linked_videos), ".number"],
    ],
    videos,
    Infinity,
  );
}

function duplicatesTable(duplicates) {
  const copy = (video) => [
    videoLink(video),
    h(".muted.small", `${duration(video.duration_ms)} · ${pictureFormat(video)} · ${bytes(video.size)}`),
    h(".muted.small", tracks(video)),
  ];
  const relation = ({ relation, contained, safe_to_delete }) =>
    relation === "identical"
      ? [
          badge("Identical", KIND_COLOURS.duplicate),
          h(".muted.small", safe_to_delete ? "safe to delete" : "keep it: the best copy is gone, or is the same file"),
        ]
      : [
          badge("Same picture", "#b07400"),
          h(".muted.small", contained ? "a part of the best copy" : "check the tracks"),
        ];
  return table(
    [
      ["", (row) => picture(row.copy.picture, ".thumb"), ".narrow"],
      ["Duplicate", (row) => copy(row.copy)],
      ["Relation", relation, ".nowrap"],
      ["", (row) => picture(row.best.picture, ".thumb"), ".narrow"],
      ["Best copy", (row) => copy(row.best)],
      ["At stake", (row) => bytes(row.bytes), ".number"],
    ],
    duplicates,
    Infinity,
  );
}

function tableView(name, query, rowsTable, options) {
  const hint = "Search file names and the catalogue";
  const draw = (rows) => h("section.panel", rowsTable(rows, Infinity));
  return listing(name, query, { title: capital(name), pageRows: LIST_ROWS, hint, draw, ...options });
}

const videosView = (query) =>
  tableView("videos", query, videosTable, {
    nouns: ["video"],
    hint: "Search file names, labels and the catalogue",
    lengths: true,
    sorts: { "": "Most linked", path: "Path", repeated: "Most repeated", length: "Longest" },
  });

const duplicatesView = (query) =>
  tableView("duplicates", query, duplicatesTable, {
    nouns: ["duplicate"],
    lead:
      "Videos whose every frame is also in another. Only identical files are safe to delete: " +
      "the same picture may carry another language or a clean feed. Glocal never deletes anything.",
  });

const stillsView = (query) =>
  tableView("stills", query, linksTable, {
    nouns: ["still"],
    lead: "Pictures that occur twice without moving: photographs, slides and held frames.",
  });

function videoView(video) {
  const { originality } = video;
  const moving = video.filmstrip.length > 0;
  return h(
    ".stack",
    h(
      `section.panel${video.picture ? ".head" : ""}`,
      video.picture && picture(video.picture),
      h(
        ".stack",
        h(".row", h("h1", video.path), stateBadge(video), hubBadge(video)),
        video.reason && notice(video.reason),
        facts([
          ["Length", moving && duration(video.duration_ms)],
          ["Unique or aired here first", originality && percent(originality.original_share)],
          ["Also occurs elsewhere", originality && duration(originality.repeated_ms)],
          ["Linked videos", originality && number(originality.linked_videos)],
          ["Channel", video.channel],
          ["Aired", airTime(video.aired_at)],
          ["Picture", pictureFormat(video)],
          ["Frames a second", moving && video.rate && String(Number(video.rate.toFixed(3)))],
          ["Start time code", video.start_timecode],
          ["Size", video.size != null && bytes(video.size)],
          ["Tracks", moving && tracks(video)],
          ...video.catalogue,
        ]),
      ),
    ),
    moving && timeline(video),
    video.duplicate_count > 0 &&
      panel("Duplicates", shownOf(video.duplicates, video.duplicate_count), duplicatesTable(video.duplicates)),
    video.link_count > 0 && panel("Links", shownOf(video.links, video.link_count), linksTable(video.links)),
    video.still_count > 0 && panel("Stills", shownOf(video.stills, video.still_count), linksTable(video.stills)),
  );
}
