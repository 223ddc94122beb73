#include <cmath>
#include <iostream>

#include <hemera/process.hpp>

int main() try {
    const hemera::Process process("g g > t t~");
    const double p = std::sqrt(500.0 * 500 - 173 * 173);
    const std::vector<double> momenta{500, 0, 0, 500, 500, 0, 0, -500, 500, p, 0, 0, 500, -p, 0, 0};
    std::cout << process.evaluate({momenta})[0] << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
