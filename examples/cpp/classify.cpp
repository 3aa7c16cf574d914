// classify BUNDLE IMAGE... prints one JSON line per image, as `paddleline predict --json` does.
// It serves classes, boxes and masks. BUNDLE may also be the folder of a Python or web package.

#include <libexif/exif-data.h>
#include <onnxruntime_cxx_api.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

namespace {

using nlohmann::json;
using Tensors = std::map<std::string, Ort::Value>;

constexpr int kFormatVersion = 1;
constexpr int64_t kTop = 5;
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

template <typename T>
Ort::Value View(T* data, const std::vector<int64_t>& shape) {
  static const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  size_t count = 1;
  for (int64_t side : shape) count *= side;
  return Ort::Value::CreateTensor(memory, data, count, shape.data(), shape.size());
}

std::vector<int64_t> ShapeOf(const Ort::Value& tensor) { return tensor.GetTensorTypeAndShapeInfo().GetShape(); }
size_t CountOf(const Ort::Value& tensor) { return tensor.GetTensorTypeAndShapeInfo().GetElementCount(); }

// Gives the session those of `known` that it asks for, and returns all its outputs.
Tensors Run(Ort::Session& session, const Tensors& known) {
  Ort::IoBinding binding(session);
  for (const std::string& name : session.GetInputNames()) binding.BindInput(name.c_str(), known.at(name));
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  for (const std::string& name : session.GetOutputNames()) binding.BindOutput(name.c_str(), memory);
  session.Run(Ort::RunOptions(), binding);
  Tensors outputs;
  std::vector<Ort::Value> values = binding.GetOutputValues();
  for (size_t i = 0; i < values.size(); ++i) outputs.emplace(binding.GetOutputNames()[i], std::move(values[i]));
  return outputs;
}

// A bundle has the steps before and after its model as graphs of their own. A package has one graph.
class Model {
 public:
  explicit Model(const std::filesystem::path& folder) {
    environment_.DisableTelemetryEvents();
    const bool is_bundle = std::filesystem::exists(folder / "steps");
    if (is_bundle) {
      before_ = Ort::Session(environment_, (folder / "steps/before.onnx").c_str(), {});
      network_ = Ort::Session(environment_, (folder / "model.onnx").c_str(), {});
    }
    last_ = Ort::Session(environment_, (folder / (is_bundle ? "steps/after.onnx" : "model.onnx")).c_str(), {});
    if (Metadata("format_version") > kFormatVersion) throw std::runtime_error("its format is newer");
  }

  json Metadata(const char* key) {
    Ort::AllocatorWithDefaultOptions allocator;
    const auto text = last_.GetModelMetadata().LookupCustomMetadataMapAllocated(key, allocator);
    if (!text) throw std::runtime_error("it has no steps/. Give the folder that `paddleline package` makes of it");
    return json::parse(text.get());
  }

  Tensors operator()(Tensors known) {
    if (before_) {
      for (auto& [name, values] : Run(network_, Run(before_, known))) known.emplace("model." + name, std::move(values));
    }
    return Run(last_, known);
  }

 private:
  Ort::Env environment_{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session before_{nullptr}, network_{nullptr}, last_{nullptr};
};

std::string PngInBase64(const Ort::Value& ids) {
  std::string png, text;
  const auto append = [](void* to, void* bytes, int count) {
    static_cast<std::string*>(to)->append(static_cast<char*>(bytes), count);
  };
  stbi_write_png_to_func(append, &png, ShapeOf(ids)[1], ShapeOf(ids)[0], 1, ids.GetTensorData<uint8_t>(), 0);
  const size_t bits = 8 * png.size();
  png += '\0';
  for (size_t at = 0; at < bits; at += 6) {
    const unsigned pair = static_cast<uint8_t>(png[at / 8]) << 8 | static_cast<uint8_t>(png[at / 8 + 1]);
    text += "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[pair >> (10 - at % 8) & 63];
  }
  return text + std::string(-text.size() % 4, '=');
}

template <typename T>
json Numbers(const Ort::Value& tensor) {
  const std::vector<int64_t> shape = ShapeOf(tensor);
  const T* first = tensor.GetTensorData<T>();
  if (shape.size() < 2) return std::vector<T>(first, first + CountOf(tensor));
  json rows = json::array();
  for (int64_t row = 0; row < shape[0]; ++row, first += shape[1]) rows.push_back(std::vector<T>(first, first + shape[1]));
  return rows;
}

json Cells(const std::string& name, const Ort::Value& tensor, const json& size) {
  json cells = json::array();
  if (name == "mask") return PngInBase64(tensor);
  if (name == "boxes.mask") {
    std::istringstream text(std::string(tensor.GetTensorData<char>(), CountOf(tensor)));
    for (std::string counts; text >> counts;) cells.push_back({{"size", size}, {"counts", counts}});
    return cells;
  }
  switch (tensor.GetTensorTypeAndShapeInfo().GetElementType()) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL: return *tensor.GetTensorData<bool>();
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: return Numbers<float>(tensor);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE: return Numbers<double>(tensor);
    default:
      for (size_t i = 0; i < CountOf(tensor); ++i) cells.push_back(tensor.GetStringTensorElement(i));
      return cells;
  }
}

// An output named `labels.name` is the column `name` of the list `labels`.
json Answer(const Tensors& outputs, const json& size) {
  json answer;
  for (const auto& [name, tensor] : outputs) {
    const json cells = Cells(name, tensor, size);
    const size_t dot = name.find('.');
    if (dot != std::string::npos) {
      json& rows = answer.emplace(name.substr(0, dot), json::array()).first.value();
      for (size_t row = 0; row < cells.size(); ++row) rows[row][name.substr(dot + 1)] = cells[row];
    } else if (name != "truncated" || cells == true) {
      answer[name] = cells;
    }
  }
  if (answer.contains("areas")) {
    json by_name;
    for (size_t id = 0; id < answer["classes"].size(); ++id) by_name[answer["classes"][id]] = answer["areas"][id];
    answer["areas"] = by_name;
  }
  return answer;
}

int Predict(const std::filesystem::path& folder, const std::vector<std::string>& paths) {
  Model model(folder);
  const json preprocessing = model.Metadata("preprocessing");
  int status = 0;
  for (const std::string& path : paths) {
    try {
      Image image = ReadImage(path, preprocessing);
      int64_t size[] = {image.height, image.width}, top = kTop;
      Tensors inputs;
      inputs.emplace("photo", View(image.rgb.data(), {image.height, image.width, 3}));
      inputs.emplace("size", View(size, {2}));
      inputs.emplace("top", View(&top, {1}));
      json answer = Answer(model(std::move(inputs)), size);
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
    return Predict(arguments[1], {arguments + 2, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << "error: cannot open the bundle " << arguments[1] << ": " << error.what() << '\n';
    return 1;
  }
}
