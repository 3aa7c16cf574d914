// classify BUNDLE IMAGE... prints one JSON line per image, as `paddleline predict --json` does.

#include <libexif/exif-data.h>
#include <onnxruntime_cxx_api.h>
#include <stb_image.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <numeric>
#include <vector>

namespace {

using nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr size_t kTop = 5;
constexpr int64_t kMaxPixels = 200'000'000;

struct Image {
  int64_t height, width;
  std::vector<uint8_t> rgb;
};

int ExifOrientation(const std::string& path) {
  std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_file(path.c_str()), exif_data_unref);
  ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (!entry || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

// The values that are black and white in a 16-bit image: the bundle's, or else its own likeliest.
std::pair<float, float> DeepRange(const json& preprocessing, const uint16_t* rgba, int64_t pixels) {
  const json range = preprocessing.value("value_range", json());
  if (range.is_array()) return {range.at(0), range.at(1)};
  for (int64_t i = 0; i < 4 * pixels; ++i) {
    if (i % 4 < 3 && rgba[i] > 4095) return {0, 65535};
  }
  return {0, 4095};
}

// As a viewer shows it: upright, with transparency on white.
Image ReadImage(const std::string& path, const json& preprocessing) {
  int columns, rows, channels;
  if (stbi_info(path.c_str(), &columns, &rows, &channels) && int64_t{columns} * rows > kMaxPixels) {
    throw std::runtime_error("the image is past the limit of 200 megapixels");
  }
  std::unique_ptr<uint16_t, decltype(&stbi_image_free)> rgba(
      stbi_load_16(path.c_str(), &columns, &rows, &channels, 4), stbi_image_free);
  if (!rgba) throw std::runtime_error(stbi_failure_reason());
  const auto [black, white] = stbi_is_16_bit(path.c_str())
                                  ? DeepRange(preprocessing, rgba.get(), int64_t{columns} * rows)
                                  : std::pair<float, float>{0, 65535};  // as stb widens 8 bits

  const int turn = ExifOrientation(path);
  const bool transposed = turn >= 5 && turn <= 8;
  const bool mirrored = turn == 2 || turn == 3 || turn == 7 || turn == 8;
  const bool flipped = turn == 3 || turn == 4 || turn == 6 || turn == 7;
  Image image{transposed ? columns : rows, transposed ? rows : columns, {}};
  image.rgb.reserve(image.height * image.width * 3);
  for (int64_t y = 0; y < image.height; ++y) {
    for (int64_t x = 0; x < image.width; ++x) {
      int64_t row = transposed ? x : y, column = transposed ? y : x;
      if (flipped) row = rows - 1 - row;
      if (mirrored) column = columns - 1 - column;
      const uint16_t* pixel = rgba.get() + 4 * (row * columns + column);
      for (int c = 0; c < 3; ++c) {
        const float level = std::clamp((pixel[c] - black) / (white - black), 0.f, 1.f);
        image.rgb.push_back(std::lround(255 * (1 - (1 - level) * pixel[3] / 65535)));
      }
    }
  }
  return image;
}

Ort::Value Run(Ort::Session& session, const char* input, Ort::Value value, const char* output) {
  return std::move(session.Run({}, &input, &value, 1, &output, 1).front());
}

json Answer(const json& model, std::vector<float> values) {
  if (model.at("task") == "retrieval") {
    const float length = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.f));
    for (float& value : values) value /= std::max(length, 1e-12f);
    return {{"labels", json::array()}, {"embedding", values}};
  }
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return values[a] > values[b]; });

  const bool multi_label = model.at("task") == "multi_label";
  const float best = values[order[0]], temperature = model.at("temperature");
  for (float& value : values) {
    value = multi_label ? 1 / (1 + std::exp(-value)) : std::exp((value - best) / temperature);
  }
  const float total = multi_label ? 1 : std::accumulate(values.begin(), values.end(), 0.f);
  json answer = {{"labels", json::array()}};
  for (size_t id : order) {
    if (multi_label ? values[id] >= model.at("thresholds").at(id) : answer["labels"].size() < kTop) {
      answer["labels"].push_back({{"name", model.at("classes").at(id)}, {"score", values[id] / total}});
    }
  }
  if (model.at("unsure_below").is_number()) answer["unsure"] = 1 / total < model.at("unsure_below");
  return answer;
}

int Classify(const std::filesystem::path& folder, const std::vector<std::string>& paths) {
  const json bundle = json::parse(std::ifstream(folder / "bundle.json"));
  if (bundle.at("format_version") > kFormatVersion) throw std::runtime_error("its format is newer");
  Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  environment.DisableTelemetryEvents();
  Ort::Session resize(environment, (folder / "resize.onnx").c_str(), {});
  Ort::Session model(environment, (folder / "model.onnx").c_str(), {});
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);

  int status = 0;
  for (const std::string& path : paths) {
    try {
      Image image = ReadImage(path, bundle.at("model").at("preprocessing"));
      const int64_t shape[] = {1, image.height, image.width, 3};
      auto photo = Ort::Value::CreateTensor(memory, image.rgb.data(), image.rgb.size(), shape, 4);
      auto logits = Run(model, "images", Run(resize, "photos", std::move(photo), "views"), "logits");
      const float* first = logits.GetTensorData<float>();
      json answer = Answer(bundle.at("model"), {first, first + logits.GetTensorTypeAndShapeInfo().GetElementCount()});
      answer["file"] = path;
      std::cout << answer.dump(-1, ' ', false, json::error_handler_t::replace) << '\n';
    } catch (const std::exception& error) {
      std::cerr << "error: " << path << ": " << error.what() << '\n';
      status = 1;
    }
  }
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) {
    std::cerr << "usage: classify BUNDLE IMAGE...\n";
    return 2;
  }
  try {
    return Classify(arguments[1], {arguments + 2, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << "error: cannot open the bundle " << arguments[1] << ": " << error.what() << '\n';
    return 1;
  }
}
