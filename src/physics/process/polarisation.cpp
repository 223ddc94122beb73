#include "physics/process/polarisation.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

Polarisation::Polarisation(std::string_view text) {
    // Each word sets the bits of its helicities. Longer words come first, since the first match counts.
    const std::vector<std::pair<std::string_view, std::uint8_t>> words{
        {"-3", 0b0100000}, {"+3", 0b1000000}, {"3", 0b1000000}, {"-2", 0b00001}, {"-1", 0b00010}, {"+1", 0b01000},
        {"+2", 0b10000},   {"l", 0b00010},    {"-", 0b00010},   {"0", 0b00100},  {"r", 0b01000},  {"+", 0b01000},
        {"1", 0b01000},    {"2", 0b10000},    {"t", 0b01010},   {",", 0},        {" ", 0}};
    const std::string lower = lower_case(text);
    std::string_view rest = lower;
    while (!rest.empty()) {
        const auto word = std::ranges::find_if(words, [&](const auto& known) { return rest.starts_with(known.first); });
        if (word == words.end()) break;
        bits_ |= word->second;
        rest.remove_prefix(word->first.size());
    }
    if (bits_ == 0 || !rest.empty())
        throw InputError("the polarisation {{{}}} is not supported. Use L, R, T, 0, or helicities such as +1 or -2.",
                         excerpt(text));
}

std::vector<int> Polarisation::helicities(const Particle& particle) const {
    static const std::map<int, std::vector<int>> by_spin{
        {1, {0}}, {2, {-1, 1}}, {3, {-1, 1, 0}}, {4, {-3, 3, -1, 1}}, {5, {-2, 2, -1, 1, 0}}};
    if (!by_spin.contains(particle.spin))
        throw InputError("{} has spin {}/2, which is not supported. Leave it out, as with '/ {}'.", particle.name,
                         particle.spin - 1, particle.name);
    std::vector<int> all = by_spin.at(particle.spin);
    all.resize(particle.helicity_states());
    std::erase_if(all, [&](int helicity) { return !allows(helicity); });
    if (std::ssize(all) < std::popcount(bits_))
        throw InputError("{} cannot have the polarisation {}. Choose from: {}.", particle.name, text(),
                         fmt::join(Polarisation().helicities(particle), ", "));
    return all;
}

std::string Polarisation::text() const {
    std::vector<int> listed;
    for (int helicity = -3; helicity <= 3; ++helicity) {
        if (allows(helicity)) listed.push_back(helicity);
    }
    return is_set() ? fmt::format("{{{}}}", fmt::join(listed, ",")) : "";
}

}  // namespace hemera
