#include "physics/tracker/unpacking.hpp"

#include <map>
#include <tuple>

namespace hemera::tracker {

namespace {

/// The key of a chip's first pixel is in the low bits of its entry, and its kind is above them.
constexpr auto kind_step = static_cast<double>(std::uint64_t{1} << PixelKeys::most_bits);

class WordTables {
  public:
    WordTables(const Tracker& tracker, const Readout& readout)
        : readout_(readout), keys_(tracker), boards_(readout.boards.size() + 1), offsets_(addresses(), INFINITY) {
        for (std::size_t i = 0; i < readout.chips.size(); ++i) {
            if (!readout.chips[i]) continue;
            links_ = std::max(links_, place_of(i).link + 2);
            numbers_ = std::max(numbers_, place_of(i).number + 2);
        }
        chips_.resize(boards_ * links_ * numbers_);
        for (std::size_t i = 0; i < readout.chips.size(); ++i) {
            const ChipPlace place = place_of(i);
            if (const std::optional<Readout::Chip>& chip = readout.chips[i])
                chips_.at((place.board * links_ + place.link) * numbers_ + place.number) = entry_of(*chip);
        }
    }

    FiredPixel unpack(Real board_and_word) const {
        constexpr unsigned bits_of_word = 32;
        const auto field = [&](Readout::BitField place) {
            return lists::bits_of(board_and_word, place.lowest_bit, place.bits);
        };
        const auto within = [](Real place, std::size_t count) { return min(place, static_cast<double>(count - 1)); };
        const Real board = within(floor(board_and_word / std::ldexp(1, bits_of_word)), boards_);
        const Real link = board * static_cast<double>(links_) + within(field(readout_.link), links_);
        const Real chip =
            lists::Constants(chips_)[link * static_cast<double>(numbers_) + within(field(readout_.chip), numbers_)];
        const Real kind = floor(chip / kind_step);
        const Real offset =
            lists::Constants(offsets_)[kind * static_cast<double>(addresses()) + field(readout_.address)];
        return {.key = min(chip - kind * kind_step + offset, keys_.bad_key()), .signal = field(readout_.adc)};
    }

  private:
    struct ChipPlace {
        std::size_t board;
        std::size_t link;
        std::size_t number;
    };

    std::size_t addresses() const { return std::size_t{1} << readout_.address.bits; }
    ChipPlace place_of(std::size_t index) const {
        const std::size_t link = index >> readout_.chip.bits;
        return {.board = link >> readout_.link.bits,
                .link = link % (std::size_t{1} << readout_.link.bits),
                .number = index % (std::size_t{1} << readout_.chip.bits)};
    }
    double key_of(std::size_t module, double row, double column) const {
        return keys_.key({static_cast<double>(module), row, column}).constant();
    }

    double entry_of(const Readout::Chip& chip) {
        const auto [kind, is_new] =
            kinds_.try_emplace({chip.address_map, chip.row_step, chip.column_step}, kinds_.size() + 1);
        for (std::size_t address = 0; is_new && address < addresses(); ++address) {
            const std::optional<Readout::ChipPixel>& pixel = readout_.address_maps[chip.address_map][address];
            offsets_.push_back(pixel ? key_of(0, chip.row_step * static_cast<double>(pixel->row),
                                              chip.column_step * static_cast<double>(pixel->column))
                                     : INFINITY);
        }
        return static_cast<double>(kind->second) * kind_step + key_of(chip.module, chip.first_row, chip.first_column);
    }

    const Readout& readout_;
    PixelKeys keys_;
    /// The table of chips leaves out the links and numbers that no board uses, which keeps it small. Each of its three
    /// axes ends with an absent chip, which stands for all that lie beyond.
    std::size_t boards_;
    std::size_t links_ = 1;
    std::size_t numbers_ = 1;
    std::vector<double> chips_;
    /// Chips of one kind have the same addresses and orientation. An absent chip is of kind 0, which has no pixels.
    std::map<std::tuple<std::size_t, int, int>, std::size_t> kinds_;
    /// For each kind and address, how far the pixel's key is from that of the chip's first.
    std::vector<double> offsets_;
};

}  // namespace

FiredPixel unpacked(const Tracker& tracker, const Readout& readout, Real board_and_word) {
    return WordTables(tracker, readout).unpack(board_and_word);
}

}  // namespace hemera::tracker
