// zlib judges the gzip members of Hemera's own compressor.
#include "io/streams/gzip.hpp"

#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <zlib.h>

namespace hemera {

namespace {

void expect_zlib_to_restore(const std::string& text) {
    constexpr int gzip_window = 15 + 16;
    // A copy without spare room lets a sanitizer see any read past its end.
    const std::vector<char> exact(text.begin(), text.end());
    std::string packed = gzip_member_of_numbers({exact.data(), exact.size()});
    std::string restored(text.size() + 1, '\0');
    z_stream stream{};
    ASSERT_EQ(inflateInit2(&stream, gzip_window), Z_OK);
    stream.next_in = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(packed.size());
    stream.next_out = reinterpret_cast<Bytef*>(restored.data());
    stream.avail_out = static_cast<uInt>(restored.size());
    EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
    EXPECT_EQ(stream.avail_in, 0);
    restored.resize(stream.total_out);
    inflateEnd(&stream);
    EXPECT_TRUE(restored == text) << text.size() << " bytes";
}

std::string random_bytes(std::size_t count, std::mt19937& random) {
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
}

std::string lines_of_momenta(int count) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    std::normal_distribution<double> momentum(0, 100);
    std::string text;
    for (int i = 0; i < count; ++i) {
        text += fmt::format("{:4}  1  1  2 {}   0", random() % 4 + 1, 501 + random() % 3);
        for (int component = 0; component < 4; ++component) text += fmt::format(" {:.17g}", momentum(random));
        text += " 0 0. -1.\n";
    }
    return text;
}

TEST(GzipOfNumbers, RestoresTextsOfEverySmallSize) {
    const std::string text = lines_of_momenta(10);
    for (std::size_t size = 0; size < 600; ++size) {
        expect_zlib_to_restore(text.substr(0, size));
        expect_zlib_to_restore(std::string(size, ' '));
    }
}

TEST(GzipOfNumbers, RestoresBytesThatTheSampledStartLacks) {
    std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    expect_zlib_to_restore(std::string(40000, '7') + random_bytes(400000, random));
}

TEST(GzipOfNumbers, RestoresRepeatsOfAnyLengthAndDistance) {
    std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    for (std::size_t length = 1; length < 300; ++length) {
        const std::string word = " " + random_bytes(length, random);
        const std::size_t distance = length < 20 ? 32760 + length : word.size() + length * length / 3;
        std::string text = "x" + word;
        text.append(distance - word.size(), 'x').append(word).append(300, 'y');
        expect_zlib_to_restore(text);
    }
}

TEST(GzipOfNumbers, RestoresSymbolsOfVeryUnequalFrequencies) {
    std::string text;
    for (int letter = 0; letter < 15; ++letter) text.append(std::size_t{1} << letter, static_cast<char>('A' + letter));
    expect_zlib_to_restore(text);
}

TEST(GzipOfNumbers, ShrinksMomentaAboutAsFarAsAGeneralCompressor) {
    const std::string text = lines_of_momenta(4000);
    expect_zlib_to_restore(text);
    EXPECT_LT(gzip_member_of_numbers(text).size(), gzip_member(text).size() * 105 / 100);
}

}  // namespace

}  // namespace hemera
