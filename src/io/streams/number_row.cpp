#include "io/streams/number_row.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <memory>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

void append_numbers(const LineReader& lines, std::string_view text, std::vector<double>& numbers) {
    const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\n'; };
    const char* const end = std::to_address(text.end());
    for (const char* start = std::to_address(text.begin()); (start = std::find_if_not(start, end, is_blank)) != end;) {
        // Nearly all words are plain numbers, which need no search for their end.
        double plain = 0;
        const auto [after, error] = std::from_chars(start, end, plain);
        if (error == std::errc{} && (after == end || is_blank(*after)) && std::isfinite(plain)) {
            numbers.push_back(plain);
            start = after;
            continue;
        }
        const std::string_view word(start, std::find_if(start, end, is_blank));
        const std::optional<double> number = to_number(word);
        if (!number) {
            throw InputError("{}: expected a number in the event, but found '{}'. Is the file complete and undamaged?",
                             lines.place(), excerpt(word));
        }
        numbers.push_back(*number);
        start += word.size();
    }
}

int whole_number(const LineReader& lines, double number, std::string_view what) {
    if (std::abs(number) > std::numeric_limits<int>::max() || number != std::trunc(number))
        throw InputError("{}: {} is no {}. Repair the file.", lines.place(), number, what);
    return static_cast<int>(number);
}

std::size_t particle_count(const LineReader& lines, double number) {
    if (number < 0 || number > max_particles_per_event) {
        throw InputError("{}: an event may hold from 0 to {} particles, not {}. Repair the file.", lines.place(),
                         max_particles_per_event, number);
    }
    return whole_number(lines, number, "number of particles");
}

}  // namespace hemera
