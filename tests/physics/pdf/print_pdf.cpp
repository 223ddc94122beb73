// Prints alpha_s and parton densities, for the comparison with LHAPDF.
// Usage: print_pdf SET FLAVOUR... < points
// Each line of the input has x and Q. Each line of the output has alpha_s, and then x f(x, Q^2) for each flavour.

#include <iostream>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "jit/ir/layout.hpp"
#include "physics/pdf/pdf.hpp"
#include "runtime/device/device.hpp"

int main(int argc, char** argv) try {
    using namespace hemera;
    const Pdf pdf(read_pdf(argv[1], {}));
    const std::vector<std::string> flavours(argv + 2, argv + argc);
    Layout layout;
    const Column x = layout.column();
    const Column scale = layout.column();
    const Column alpha_s = layout.column();
    const ColumnRange densities = layout.range(flavours.size());
    const auto device = make_cpu_device();
    const auto program = device->load_one(jit::trace([&] {
        const Real scale_squared = square(scale.read());
        Pdf::At density_of(pdf, x.read(), scale_squared);
        alpha_s.write(pdf.alpha_s()(scale_squared));
        // The flavours take turns between the two ways of looking one up.
        for (std::size_t i = 0; i < flavours.size(); ++i) {
            const int pdg = std::stoi(flavours[i]);
            densities[i].write(i % 2 == 0 ? density_of(pdg) : density_of.of_traced(parameter(pdg)));
        }
    }));

    std::vector<double> numbers;
    for (double number = 0; std::cin >> number;) numbers.push_back(number);
    Batch batch(layout.size(), numbers.size() / 2);
    for (std::size_t point = 0; point < batch.size(); ++point) {
        batch[x][point] = numbers[2 * point];
        batch[scale][point] = numbers[2 * point + 1];
    }
    program->run(batch, {});
    for (std::size_t point = 0; point < batch.size(); ++point) {
        std::cout << fmt::format("{} ", batch[alpha_s][point]);
        for (std::size_t i = 0; i < flavours.size(); ++i) std::cout << fmt::format("{} ", batch[densities[i]][point]);
        std::cout << '\n';
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
