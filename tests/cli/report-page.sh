# shellcheck shell=bash
# The page has the benchmark's true counts, keeps names and commands as text, and fits wide and narrow windows.
. "$(dirname "$0")/common.sh"

write_project
cat >project/extra.cpp <<'END'
template <class T> struct img {};
volatile int sink;
template <class T> __attribute__((noinline)) void untrained(img<T>, int n) { while (n--) sink = sink * 3 + n; }
extern "C" void extra(int n) { untrained(img<img<int>>{}, n); }
END
sed -i 's/^  printf/  void extra(int);\n  if (argc > 2) extra(100000);\n&/' project/main.c
printf 'CFLAGS = -O2\nCXXFLAGS = -O2\napp: main.o step.o extra.o; cc -o app $^\n' >project/Makefile
optimize 0 --binary app --train ./app --bench './app 9 "<script>document.title=1</script>"' --work work --keep-work \
  --check './app && dd if=/dev/zero of=/dev/null bs=900M count=1'
equal "$(jq -c '[.steps[] | select(.peak_bytes > 900e6).name]' out/report.json)" '["check"]'

# The recording of the benchmark is the source of the taken branches.
equal "$(jq '.pictures[0].after.taken_branches' out/report.json)" \
  "$(awk '$1 == "b" && $2 != 0 { sum += $4 } END { print sum }' work/benchmark-propeller.recording)"
equal "$(jq -r '.pictures[0].untrained.functions[0].name' out/report.json)" 'void untrained<img<int>>(img<img<int>>, int)'
equal "$(jq '(.pictures[0] | .untrained.share > 0.1 and .after.pages.touched <= 2 and (.hottest | map(.share) | add > 0.999))
  and all(.stages[]; .code_bytes > 0 and .build_seconds > 0)' out/report.json)" true

exits 0 report out -o page.html
cmp page.html out/report.html
has page.html 'A training that covers it would help'
lacks page.html '(src|href)=|url\('
jq '.pictures[0] |= (.before.taken_branches = 24e6 | .after.taken_branches = 12e6)' out/report.json >large.json
exits 0 report large.json -o large.html
has large.html 'Taken branches<td>24.0 million<td>12.0 million<td class=number>-50%'
# Version 1 may lack every key but these.
mkdir old
jq '{version, binary, shipped, failed_check, benchmark, compiler, steps, stages: [.stages[] | del(.code_bytes, .build_seconds)]}' \
  out/report.json >old/report.json
exits 0 report old
has old/report.html '<h1>The propeller stage ships'
exits 1 report project
says 'there is no project/report.json'

command -v chromium >/dev/null || skip 'Chromium is not installed'
cat >frames.html <<'END'
<iframe src=page.html width=360></iframe><iframe src=page.html width=1200></iframe><pre></pre>
<script>
onload = () => document.querySelector("pre").textContent = [...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, root = page.documentElement;
  return `overflow ${root.scrollWidth - root.clientWidth}, foreign ${page.querySelectorAll("script, img").length}, ` +
    `maps ${page.querySelectorAll("svg.map").length}, ${page.body.innerText.includes("untrained<img<int>>")}`;
}).join("; ");
</script>
END
HOME=$top chromium --headless --no-sandbox --disable-gpu --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
  --allow-file-access-from-files --dump-dom "file://$top/frames.html" >dom 2>/dev/null
has dom '>overflow 0, foreign 0, maps 2, true; overflow 0, foreign 0, maps 2, true<'
