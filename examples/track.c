/* Follows a square from C. */
#include <faf/faf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 320, HEIGHT = 240, SIDE = 40, FRAMES = 20 };

static uint8_t pixels[HEIGHT][WIDTH][3];

/* Stands in for a camera or a decoder. Returns the square's box. */
static faf_box draw(int frame) {
  const int left = 30 + 3 * frame;
  const int top = 40 + frame;
  const faf_box box = {(float)left, (float)top, SIDE, SIDE};
  memset(pixels, 110, sizeof pixels);
  for (int y = 0; y < SIDE; ++y) {
    for (int x = 0; x < SIDE; ++x) {
      for (int c = 0; c < 3; ++c)
        pixels[top + y][left + x][c] = (x / 10 + y / 14 + c) % 3 == 0 ? 240 : 20;
    }
  }
  return box;
}

static void check(faf_code code) {
  if (code == FAF_OK) return;
  fprintf(stderr, "%s\n", faf_last_error());
  exit(1);
}

int main(void) {
  const faf_image image = {
      .pixels = &pixels[0][0][0], .width = WIDTH, .height = HEIGHT, .format = FAF_RGB};
  int wrong = 0;

  faf_model* model = NULL;
  faf_tracker* tracker = NULL;
  int target = 0;
  check(faf_model_open("faf", &model));
  check(faf_tracker_create(model, NULL, &tracker));
  check(faf_tracker_add(tracker, &image, draw(0), 0, &target));
  for (int frame = 1; frame < FRAMES; ++frame) {
    const faf_box truth = draw(frame);
    const faf_result* results = NULL;
    int count = 0;
    check(faf_tracker_track(tracker, &image, 1, &results, &count));
    const faf_box box = results[0].box;
    printf("frame %d: %.1f,%.1f,%.1f,%.1f\n", frame, box.x, box.y, box.w, box.h);
    wrong += abs((int)(box.x - truth.x)) > 5 || abs((int)(box.y - truth.y)) > 5;
  }
  faf_tracker_free(tracker);
  faf_model_free(model);

  printf("%d wrong\n", wrong);
  return wrong == 0 ? 0 : 1;
}
