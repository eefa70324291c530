// A program that keeps one network for as long as it lives. For each line of its standard input it
// prints a line: who the daemon takes it for, its transport and the class of INPUT, or an error.
// The line "urgent" asks for that priority.
//
//   lasting-client MODEL INPUT
#include <ethosu/client.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <iterator>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  std::ifstream file(argv[2], std::ios::binary);
  const std::vector<char> input(std::istreambuf_iterator<char>(file), {});
  const ethosu::Device device;
  const auto network = ethosu::Network::from_file(device, argv[1]);

  for (std::string line; std::getline(std::cin, line); std::cout << std::endl) {
    try {
      using ethosu::Priority;
      const ethosu::Inference inference(
          network, {input},
          {.priority = line == "urgent" ? Priority::kUrgent : Priority::kDefault});
      const auto scores = inference.output(0).as<int8_t>();
      const ethosu::CallerInfo caller = device.capabilities().caller;
      std::cout << caller.user << (caller.administrator ? " (administrator)" : "") << ", "
                << name_of(network.transport()) << ", class "
                << std::ranges::max_element(scores) - scores.begin();
    } catch (const ethosu::Error& error) {
      std::cout << name_of(error.code());
    }
  }
} catch (const ethosu::Error& error) {
  std::cout << error.what() << std::endl;
  return 1;
}
