#include "io/tables/table_chain.hpp"

#include <algorithm>
#include <limits>

#include "core/support/interrupt.hpp"
#include "io/tables/joined_fields.hpp"

namespace hemera {

namespace {

constexpr std::uint64_t no_end = std::numeric_limits<std::uint64_t>::max();

class TableChain : public TableReader {
  public:
    TableChain(TableSource source, std::string tree)
        : source_(std::move(source)),
          wanted_tree_(std::move(tree)),
          first_(source_.first_entry()),
          end_(source_.range ? source_.range->end.value_or(no_end) : no_end) {
        for (const std::filesystem::path& path : source_.paths()) add_link(path);
        if (total_) check_range(*total_);
        if (pass_over(first_) < first_) check_range(position_);
        bytes_at_first_ = bytes_read();
    }

    TableFormat format() const override { return format_; }
    const std::filesystem::path& path() const override { return source_.path; }
    /// If the files differ in their trees' names, this is empty.
    std::string tree() const override { return tree_; }
    const std::vector<Field>& fields() const override { return fields_.all(); }
    std::optional<std::uint64_t> known_size() const override {
        return total_ ? std::optional(std::min(*total_, end_) - first_) : std::nullopt;
    }

    void choose(const std::vector<std::size_t>& fields) override {
        for (const std::size_t field : fields) fields_.require_shared(field);
        chosen_ = fields;
        if (table_) choose_in_file();
    }

    bool next(TableEntry& entry) override {
        return read(1, [&](std::size_t) -> std::size_t { return table_->next(entry) ? 1 : 0; }) == 1;
    }

    std::size_t next_block(std::size_t count, TableBlock& block) override {
        block.clear();
        TableBlock piece = block;
        std::size_t rows = 0;
        return read(count, [&](std::size_t wanted) {
            const std::size_t found = table_->next_block(wanted, piece);
            for (auto own = piece.columns.begin(); std::vector<double>& column : block.columns) {
                column.insert(column.end(), own->begin(), own->end());
                ++own;
            }
            for (auto& [row, place] : piece.places) block.places[rows + row] = std::move(place);
            rows += found;
            return found;
        });
    }

    std::size_t skip(std::size_t count) override { return pass_over(std::min<std::uint64_t>(count, end_ - position_)); }

    bool has_text_of(std::size_t field) const override { return fields_.has_text_of(field); }
    std::string text_of(std::size_t field) const override {
        fields_.require_shared(field);
        return table_->text_of(places_[field].value());
    }

    double fraction_read() const override {
        const auto done = static_cast<double>(position_ - first_);
        if (const auto size = known_size()) return *size == 0 ? 1 : done / static_cast<double>(*size);
        const double bytes = bytes_ - bytes_at_first_;
        return std::max(done / static_cast<double>(end_ - first_),
                        bytes > 0 ? (bytes_read() - bytes_at_first_) / bytes : 0);
    }

    std::string place() const override { return table_ ? table_->place() : path().string(); }
    std::optional<EntryOrigin> origin() const override {
        if (source_.files.empty()) return std::nullopt;
        return EntryOrigin{links_.at(link_).path, position_ - start_of_link_ - 1};
    }

  private:
    struct Link {
        std::filesystem::path path;
        std::optional<std::uint64_t> entries;
        double bytes_before;
        double bytes;
        /// A pipe cannot be opened again, so it stays open.
        std::unique_ptr<TableReader> kept{};
    };

    void add_link(const std::filesystem::path& path) {
        throw_if_interrupted();
        std::unique_ptr<TableReader> table = TableSource{path, source_.memory}.open(wanted_tree_);
        fields_.add(*table);
        // Every cell of CSV is text, which callers must allow for if any of the files is CSV.
        if (links_.empty() || table->format() == TableFormat::csv) format_ = table->format();
        tree_ = links_.empty() || tree_ == table->tree() ? table->tree() : wanted_tree_;
        const std::optional<std::uint64_t> entries = table->known_size();
        total_ = total_ && entries ? std::optional(*total_ + *entries) : std::nullopt;
        std::error_code is_no_file;
        const auto size = static_cast<double>(std::filesystem::file_size(path, is_no_file));
        links_.push_back({path, entries, bytes_, is_no_file ? 0 : size});
        bytes_ += links_.back().bytes;
        if (is_no_file || links_.size() == 1) links_.back().kept = std::move(table);
    }

    void check_range(std::uint64_t total) const {
        if (!source_.range || (total >= end_) || (end_ == no_end && (first_ < total || first_ == 0))) return;
        const std::string found = fmt::format("{}: there are only {} entries", path().string(), total);
        if (first_ > 0 && first_ >= total)
            throw InputError("{}, so the range {} starts beyond them. Give a lower one.", found, source_.range->text());
        if (source_.warn) source_.warn(fmt::format("{}, so the range {} ends there.", found, source_.range->text()));
    }

    void choose_in_file() {
        std::vector<std::size_t> own;
        for (const std::size_t field : chosen_) {
            if (!places_[field])
                throw InputError("{}: the file has changed during the run. Start it again.", table_->path().string());
            own.push_back(places_[field].value());
        }
        table_->choose(own);
    }

    void open_link() {
        if (table_) return;
        Link& link = links_[link_];
        table_ = link.kept ? std::move(link.kept) : open_table(link.path, wanted_tree_);
        places_ = fields_.places_in(*table_);
        choose_in_file();
    }

    void leave_link() {
        table_.reset();
        links_[link_++].kept.reset();
        start_of_link_ = position_;
    }

    /// Reads up to `count` entries of the range. `step` reads up to a given number from the open file, and returns how
    /// many there were.
    template <class Step>
    std::size_t read(std::size_t count, const Step& step) {
        const std::uint64_t start = position_;
        const std::uint64_t goal = start + std::min<std::uint64_t>(count, end_ - start);
        while (position_ < goal && link_ < links_.size()) {
            open_link();
            position_ += step(goal - position_);
            if (position_ < goal) leave_link();
        }
        if (position_ < goal) check_range(position_);
        return position_ - start;
    }

    /// A file that states its size is not opened if all of it is passed over.
    std::uint64_t pass_over(std::uint64_t count) {
        std::uint64_t left = count;
        while (left > 0 && link_ < links_.size()) {
            const std::optional<std::uint64_t> entries = links_[link_].entries;
            const bool is_passed_whole = !table_ && entries && *entries < left;
            if (!is_passed_whole) open_link();
            const std::uint64_t passed = is_passed_whole ? *entries : table_->skip(left);
            position_ += passed;
            left -= passed;
            if (left > 0) leave_link();
        }
        return count - left;
    }

    double bytes_read() const {
        if (link_ == links_.size()) return bytes_;
        return links_[link_].bytes_before + (table_ ? table_->fraction_read() * links_[link_].bytes : 0);
    }

    TableSource source_;
    std::string wanted_tree_;
    /// The range, and the number of the next entry. All three count over all files.
    std::uint64_t first_;
    std::uint64_t end_;
    std::uint64_t position_ = 0;

    std::vector<Link> links_;
    JoinedFields fields_;
    TableFormat format_ = TableFormat::csv;
    std::string tree_;
    /// The entries of all files, if each states its number.
    std::optional<std::uint64_t> total_ = 0;
    double bytes_ = 0;
    double bytes_at_first_ = 0;
    std::vector<std::size_t> chosen_;

    /// The file that is being read: its index, the number of its first entry, its reader, and where it has each field.
    std::size_t link_ = 0;
    std::uint64_t start_of_link_ = 0;
    std::unique_ptr<TableReader> table_;
    std::vector<std::optional<std::size_t>> places_;
};

}  // namespace

std::unique_ptr<TableReader> open_chain(const TableSource& source, const std::string& tree) {
    return std::make_unique<TableChain>(source, tree);
}

}  // namespace hemera
