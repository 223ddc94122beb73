#include "jit/lists/constants.hpp"

#include <bit>
#include <cmath>

#include "jit/lists/list_plan.hpp"

namespace hemera::lists {

namespace {
constexpr std::size_t most_changes_compared = 2;
constexpr unsigned bits_of_word = 52;
}  // namespace

Constants::Constants(std::vector<double> values) {
    values.insert(values.end(), padding, values.empty() ? 0 : double{values.back()});
    for (std::size_t row = 1; row < values.size() && changes_.size() <= most_changes_compared; ++row) {
        if (values[row] != values[row - 1]) changes_.push_back(row);
    }
    table_ = std::make_shared<const std::vector<double>>(std::move(values));
}

Real Constants::operator[](Real row) const {
    if (changes_.size() > most_changes_compared) return jit::look_up(table_, row);
    Real value = table_->front();
    for (const std::size_t change : changes_)
        value = select(row < static_cast<double>(change), value, (*table_)[change]);
    return value;
}

WholeConstants::WholeConstants(const std::vector<std::vector<std::uint32_t>>& fields) {
    std::vector<std::vector<double>> words;
    unsigned used = bits_of_word;
    for (const std::vector<std::uint32_t>& field : fields) {
        const auto bits = static_cast<unsigned>(std::bit_width(field.empty() ? 0 : std::ranges::max(field)));
        if (words.empty() || used + bits > bits_of_word) {
            words.emplace_back(field.size());
            used = 0;
        }
        for (std::size_t row = 0; row < field.size(); ++row)
            words.back()[row] += static_cast<double>(std::uint64_t{field[row]} << used);
        places_.push_back({words.size() - 1, used, bits});
        used += bits;
    }
    for (std::vector<double>& word : words) words_.emplace_back(std::move(word));
}

Reals WholeConstants::operator[](Real row) const {
    Reals values;
    for (const Place& place : places_) values.push_back(bits_of(words_[place.word][row], place.lowest_bit, place.bits));
    return values;
}

Real bits_of(Real whole, unsigned lowest_bit, unsigned bits) {
    if (bits == 0) return 0;
    const Integer shifted = lowest_bit == 0 ? to_integer(whole) : to_integer(whole) >> lowest_bit;
    return to_real(shifted & jit::integer((std::uint64_t{1} << bits) - 1));
}

}  // namespace hemera::lists
