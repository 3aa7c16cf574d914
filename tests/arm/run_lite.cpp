// run_lite MODEL HEIGHT WIDTH INPUT OUTPUT: from the floats of one image's planes to those of all outputs.

#include <fstream>
#include <string>

#include "paddle_api.h"

int main(int, char** arguments) {
  using namespace paddle::lite_api;
  MobileConfig config;
  config.set_model_from_file(arguments[1]);
  const auto predictor = CreatePaddlePredictor<MobileConfig>(config);
  const int64_t height = std::stoi(arguments[2]), width = std::stoi(arguments[3]);
  const auto input = predictor->GetInput(0);
  input->Resize({1, 3, height, width});
  std::ifstream(arguments[4], std::ios::binary)
      .read(reinterpret_cast<char*>(input->mutable_data<float>()), 3 * height * width * sizeof(float));
  predictor->Run();
  std::ofstream out(arguments[5], std::ios::binary);
  for (size_t place = 0; place < predictor->GetOutputNames().size(); ++place) {
    const auto output = predictor->GetOutput(place);
    int64_t bytes = sizeof(float);
    for (int64_t side : output->shape()) bytes *= side;
    out.write(reinterpret_cast<const char*>(output->data<float>()), bytes);
  }
}
