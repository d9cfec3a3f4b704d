#include "image/decode.h"

#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"
#include "tests/support/pictures.h"

namespace disttrain::testing {
namespace {

Picture decode(const std::string& content) { return decode_image(content, "picture"); }

TEST_CASE("image: files decode upright and a broken one is named") {
  const Picture original = gradient({40, 60}, 90);
  CHECK(mean_difference(decode(as_png(original)), original) == 0);
  CHECK(mean_difference(decode(as_jpeg(original)), original) < 2);

  const Picture turned =
      decode(as_jpeg(original, 6));  // clockwise: the bottom left comes to the top left
  CHECK((turned.size == Size{60, 40}));
  CHECK(turned.pixels[0] < 12);
  CHECK(turned.pixels[1] > 240);

  for (const std::string& file : {as_png(original), as_jpeg(original)}) {
    check_contains(refusal([&] { decode(file.substr(0, file.size() - 100)); }),
                   "cannot decode picture");
  }
  std::string huge = as_jpeg(original);
  huge.replace(huge.find("\xFF\xC0") + 5, 4, "\xF0\x01\xF0\x01");
  check_contains(refusal([&] { decode(huge); }), "the limit is 200 million");
}

TEST_CASE("image: decoding a part of a JPEG equals cutting it from the whole") {
  const std::string file = as_jpeg(gradient({333, 517}, 30));
  const Picture all = decode(file);
  for (const Box box : {Box{0, 0, 333, 517}, Box{101, 203, 90, 120}, Box{300, 500, 33, 17},
                        Box{7, 45, 300, 140}, Box{50, 50, 1, 1}}) {
    const Picture part = decode_part(file, "picture", [&](Size) { return box; }, {32, 32});
    CHECK(mean_difference(part, resample(all.view(), box, {32, 32})) < 1);
  }
}

TEST_CASE("image: resampling averages when it shrinks and interpolates when it grows") {
  const Picture stripes{{1, 8}, 1, {0, 200, 0, 200, 0, 200, 0, 200}};
  CHECK(resample(stripes.view(), Box::around(stripes.size), {1, 4}).pixels ==
        std::vector<uint8_t>{86, 100, 100, 114});
  CHECK(resample(stripes.view(), {0, 0, 1, 2}, {1, 4}).pixels ==
        std::vector<uint8_t>{0, 50, 150, 150});
}

// scripts/check_vision.py compares each of these files with Pillow.
TEST_CASE("image: awkward files agree with their plain twins") {
  const fs::path folder = real_data("awkward-images");
  if (folder.empty()) return;
  const auto load = [&](const std::string& name) { return decode(read_file(folder / name)); };
  for (const char* kind : {"0g01", "0g04", "0g16", "2c16", "3p02", "4a08", "6a16"}) {
    CHECK(mean_difference(load(fmt::format("pngsuite/basi{}.png", kind)),
                          load(fmt::format("pngsuite/basn{}.png", kind))) == 0);
  }
  for (int orientation = 2; orientation <= 8; ++orientation) {
    CHECK(mean_difference(load(fmt::format("exif/Portrait_{}.jpg", orientation)),
                          load("exif/Portrait_1.jpg")) < 5);
  }
  CHECK(mean_difference(load("go/video-001.cmyk.jpeg"), load("go/video-001.cmyk.png")) < 3);
  CHECK(mean_difference(load("go/video-001.progressive.jpeg"), load("go/video-001.png")) < 3);
  CHECK(mean_difference(load("go/video-001.interlaced.gif"), load("go/video-001.gif")) == 0);
}

}  // namespace
TEST_CASE("decode: transparency shows grey beside black and white strokes") {
  const std::vector<uint8_t> expected{0, 0, 0, 128, 128, 128, 255, 255, 255};
  for (const Picture& picture : {Picture{{1, 3}, 4, {0, 0, 0, 255, 0, 0, 0, 0, 255, 255, 255, 255}},
                                 Picture{{1, 3}, 2, {0, 255, 0, 0, 255, 255}}}) {
    CHECK(decode(as_png(picture)).pixels == expected);
  }
  // Black, see-through red and white: the codes clear, 0, 1, 2 and end.
  using namespace std::string_literals;
  CHECK(decode("GIF89a\3\0\1\0\x81\0\0"s + "\0\0\0\xFF\0\0\xFF\xFF\xFF\0\0\0"s +
               "!\xF9\4\1\0\0\1\0"s + ",\0\0\0\0\3\0\1\0\0"s + "\2\2\x44\x54\0;"s)
            .pixels == expected);
  // The file names sRGB's gamma, which must not bend the blend.
  CHECK(decode(as_png({{1, 1}, 2, {0, 128}})).pixels[0] == 64);
}

}  // namespace disttrain::testing
