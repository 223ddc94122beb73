#include "jobs/generate/gridpack.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/json_limits.hpp"
#include "core/support/stored_work.hpp"
#include "core/support/system.hpp"
#include "core/support/text.hpp"
#include "input/card/card_reader.hpp"
#include "jobs/generate/gridpack_content.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view gridpack_format = "hemera-gridpack";
constexpr int gridpack_version = 1;

void require_known_version(const fs::path& folder) {
    const fs::path path = folder / in_gridpack::manifest;
    const std::string text = read_text(path, "gridpack's description", 1);
    at_place(path.string(), [&] {
        check_json_limits(text);
        auto manifest = nlohmann::json::parse(text, nullptr, false);
        if (!manifest.is_object() || manifest["format"] != gridpack_format || !manifest["version"].is_number_integer())
            throw InputError("the gridpack is damaged. Unpack or copy it again.");
        if (manifest["version"] > gridpack_version)
            throw InputError("this gridpack needs a newer Hemera. Use its own run.sh, or update Hemera.");
    });
}

/// The stored work belongs to the running program and to the gridpack's card.
std::string identity_of_work(const fs::path& folder) {
    const std::hash<std::string> hash;
    return pack(hash(bytes_of(installation_folder() / in_gridpack::program)),
                hash(bytes_of(folder / in_gridpack::card)));
}

Card card_of_gridpack(const fs::path& folder) {
    Card card;
    read_into(card, "", Entry::of_file(folder / in_gridpack::card));
    // The card has every parameter's value. The parameter card adds the branching ratios.
    if (fs::exists(folder / in_gridpack::param_card))
        card.model.param_card = ParamCard::read(folder / in_gridpack::param_card);
    card.stored_work = std::make_shared<StoredWork>();
    return card;
}

bool leaves_stored_work_valid(const Override& given) {
    return is_among(given.key.substr(0, given.key.find('.')), "events seed accuracy weights unweighting");
}

/// Makes a few events as a job would, which tests the gridpack and finds the work to store.
void store_work_of_trial(const fs::path& folder, Precision precision, std::size_t threads) {
    Card card = card_of_gridpack(folder);
    card.events = 1;
    card.stored_work->is_being_filled = true;
    const ScratchFolder scratch(folder.parent_path());
    const GenerateFiles files{.events = scratch.path() / "trial.lhe",
                              .grid = folder / in_gridpack::grid,
                              .pdf_folders = {folder / in_gridpack::pdfs}};
    Reporter silent;
    Machine machine({.backend = "cpu", .threads = threads}, nullptr, &silent);
    generate(card, files, precision, machine, silent);
    write_file(folder / in_gridpack::stored_work, card.stored_work->file_content(identity_of_work(folder)));
}

void write_manifest(const fs::path& folder, const GenerateResult& result) {
    const Estimate total = result.integral.total();
    const nlohmann::ordered_json manifest{{"format", gridpack_format},
                                          {"version", gridpack_version},
                                          {"hemera", HEMERA_VERSION},
                                          {result.is_decay ? "width_gev" : "sigma_pb", total.value},
                                          {result.is_decay ? "error_gev" : "error_pb", total.error()}};
    write_file(folder / in_gridpack::manifest, manifest.dump(1) + "\n");
}

void require_room_for(const fs::path& destination, const GenerateFiles& files) {
    if (files.save_grid) throw InputError("a gridpack holds its grid as grid.json. Leave out --save-grid.");
    if (is_same_file(destination, files.events))
        throw InputError("the events and the gridpack would both be '{}'. Give them different names.",
                         destination.string());
    if (!is_archive_name(destination) && fs::exists(fs::symlink_status(destination)))
        throw InputError("'{}' exists already. Remove it, or give the gridpack another name.", destination.string());
    require_writable(destination);
}

}  // namespace

bool is_gridpack(const fs::path& path) {
    std::error_code unknown;
    return fs::exists(path / in_gridpack::manifest, unknown);
}

bool is_archive_name(const fs::path& path) {
    constexpr std::array endings{".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.zst"};
    return std::ranges::any_of(endings, [&](const char* ending) { return path.string().ends_with(ending); });
}

OpenedGridpack::OpenedGridpack(const fs::path& folder, const std::vector<Override>& overrides, Reporter& reporter)
    : grid(folder / in_gridpack::grid), pdf_folder(folder / in_gridpack::pdfs) {
    require_known_version(folder);
    card = card_of_gridpack(folder);
    if (card.events == 0) card.events = Card().events;
    for (const Override& given : overrides) read_into(card, given.key, Entry::of(given));
    if (!std::ranges::all_of(overrides, leaves_stored_work_valid)) return;
    if (!card.stored_work->read(folder / in_gridpack::stored_work, identity_of_work(folder)))
        reporter.note(
            "The gridpack's kernels are damaged, or belong to another card or build of Hemera. They are traced again.");
}

std::optional<GenerateResult> make_gridpack(const fs::path& destination, Card card, bool writes_events,
                                            GenerateFiles files, Precision precision, Machine& machine,
                                            Reporter& reporter, const PlaceInJob& place) {
    std::optional<ScratchFolder> scratch;
    fs::path folder;
    if (machine.dispatcher().is_leader()) {
        require_room_for(destination, files);
        folder = scratch.emplace(scratch_folder_for(destination)).path() / "gridpack";
        fs::create_directory(folder);
        copy_program(folder);
    }
    files.save_grid = folder / in_gridpack::grid;
    files.planned_events = std::max(card.events, Card().events);
    if (!files.journal.path) files.journal.path = fs::path(destination).concat(".journal");
    if (!writes_events) card.events = 0;
    std::optional<GenerateResult> result = generate(card, files, precision, machine, reporter, place);
    if (!result) return result;

    reporter.progress("packing", 0);
    write_file(folder / in_gridpack::card, copy_models(card, result->card, folder));
    if (card.model.param_card) write_file(folder / in_gridpack::param_card, *card.model.param_card->text);
    copy_pdfs(card_of_gridpack(folder), files.pdf_folders, folder);
    store_work_of_trial(folder, precision, machine.dispatcher().threads());
    write_scripts(folder, precision);
    write_manifest(folder, *result);
    is_archive_name(destination) ? write_archive(folder, destination) : fs::rename(folder, destination);
    return result;
}

}  // namespace hemera
