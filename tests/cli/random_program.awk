# Prints a C program drawn from `seed`: loops, switches, computed gotos, tail calls and longjmp.

function draw(limit) {
  seed = seed * 48271 % 2147483647
  return seed % limit
}

function statement(depth, self,  kind, i, text, label) {
  kind = depth ? draw(10) : draw(3)
  if (kind == 0) return "x = x * " (2 * draw(5000) + 1) " + " draw(99) ";"
  if (kind == 1) return "sink += x >> " draw(20) ";"
  if (kind == 2) return self ? "x ^= f" draw(self) "(x + " draw(9) ");" : "x ^= x >> 5;"
  if (kind <= 4) return "if (x >> " draw(16) " & " (draw(6) + 1) ") {" block(depth, self) "} else {" block(depth, self) "}"
  if (kind == 5) return "for (unsigned i = x % 4; i; i--) {" block(depth, self) "if (x % 7 == 0) break; }"
  if (kind == 6) {
    for (i = 0; i < 6; i++) text = text "case " i ": " statement(depth - 1, self) (draw(4) ? " break; " : " ")
    return "switch (x >> 9 & 7) {" text "}"
  }
  if (kind == 7) {
    label = "l" (++labels)
    return "{ static void *const to[] = {&&" label "a, &&" label "b}; goto *to[x >> 11 & 1]; " \
      label "a: " statement(0, self) label "b:; }"
  }
  if (kind == 8) return "if (x % 101 < 2) longjmp(escape, 1); if (x % 13 == 0) return " (self ? "f" draw(self) "(x);" : "x;")
  return "{ int a = x & 15, b = x >> 4 & 15; if (a < b) sink++; else if (a > b) x += sink; else sink ^= 3; }"
}

function block(depth, self,  count, text) {
  for (count = draw(3); count >= 0; count--) text = text statement(depth - 1, self) "\n"
  return text
}

BEGIN {
  print "#include <setjmp.h>\n#include <stdio.h>\nstatic jmp_buf escape; volatile unsigned sink;"
  for (f = 0; f < 6; f++)
    print "__attribute__((noinline)) unsigned f" f "(unsigned x) {" block(4, f) "return x; }"
  print "int main(void) { for (volatile unsigned i = 0; i < 200; i++) if (!setjmp(escape))"
  print "sink += f5(i * 2654435761u) + f4(i * 40503) + f3(i) + f2(sink); printf(\"%u\\n\", sink); }"
}
