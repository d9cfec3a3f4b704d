// libcurl, OpenSSL and libarchive, each behind one function.
#include "core/error.h"
#include "datasets/download/fetch.h"

#ifdef DISTTRAIN_DOWNLOAD

#include <archive.h>
#include <archive_entry.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/text.h"
#include "report/progress_bar.h"

namespace disttrain {
namespace {

template <class T, class Result>
auto owning(T* pointer, Result (*release)(T*)) {
  if (pointer == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Result (*)(T*)>(pointer, release);
}

struct Transfer {
  File file;
  std::exception_ptr failure{};
  ProgressLine line{};

  static size_t write(char* data, size_t /*one*/, size_t size, Transfer* self) {
    try {
      self->file.write(std::string_view(data, size));
      return size;
    } catch (const Error&) {
      self->failure = std::current_exception();
      return 0;
    }
  }

  static int report(Transfer* self, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/,
                    curl_off_t /*sent*/) {
    if (total <= 0 || !self->line.is_due()) return 0;
    const auto all = static_cast<double>(total);
    const auto some = static_cast<double>(done);
    self->line.draw(some / all, fmt::format("{} of {}", human_bytes(some), human_bytes(all)));
    return 0;
  }
};

}  // namespace

void download(const std::string& url, const fs::path& path) {
  constexpr long patience_seconds = 30;
  constexpr curl_off_t largest_file = 4'000'000'000;
  Transfer transfer{File(path, O_WRONLY | O_CREAT | O_EXCL)};
  std::array<char, CURL_ERROR_SIZE> message{};
  const auto curl = owning(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_USERAGENT, "disttrain");
  set(CURLOPT_CONNECTTIMEOUT, patience_seconds);
  set(CURLOPT_LOW_SPEED_TIME, patience_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_MAXFILESIZE_LARGE, largest_file);
  set(CURLOPT_ERRORBUFFER, message.data());
  set(CURLOPT_WRITEFUNCTION, Transfer::write);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, Transfer::report);
  set(CURLOPT_XFERINFODATA, &transfer);
  const CURLcode result = curl_easy_perform(curl.get());
  ProgressLine::clear();
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (result != CURLE_OK)
    throw Error("{}", message[0] != '\0' ? message.data() : curl_easy_strerror(result));
}

std::string sha256_of(const fs::path& path) {
  const auto context = owning(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr);
  File(path, O_RDONLY).for_each_block([&](Bytes block) {
    EVP_DigestUpdate(context.get(), block.data(), block.size());
  });
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(context.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void unpack(const fs::path& archive, const fs::path& folder) {
  const auto reader = owning(archive_read_new(), archive_read_free);
  const auto check = [&](la_ssize_t status) {
    if (status >= ARCHIVE_WARN && status != ARCHIVE_RETRY) return status;
    const char* message = archive_error_string(reader.get());
    throw InputError("cannot unpack {}: {}", archive.string(),
                     message != nullptr ? message : "it is damaged");
  };
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  std::vector<char> block(1 << 18);
  check(archive_read_open_filename(reader.get(), archive.c_str(), block.size()));

  for (archive_entry* entry = nullptr;
       check(archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    const char* written = archive_entry_pathname(entry);
    const fs::path name = written != nullptr ? written : "";
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    const bool is_plain =
        archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
    if (!is_plain || !name.has_filename() || name.is_absolute() ||
        std::ranges::find(name, "..") != name.end()) {
      throw InputError("cannot unpack {}: {} is a link, or lies outside the folder",
                       archive.string(), excerpt(name.string()));
    }
    make_folders((folder / name).parent_path());
    const File file(folder / name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    while (const la_ssize_t size = archive_read_data(reader.get(), block.data(), block.size())) {
      if (size < 0) check(ARCHIVE_FATAL);
      file.write(std::string_view(block.data(), size));
    }
  }
}

}  // namespace disttrain

#else

namespace disttrain {
namespace {

[[noreturn]] void refuse() {
  throw InputError(
      "this disttrain was built without DISTTRAIN_DOWNLOAD: get the data yourself, and set "
      "dataset.path");
}

}  // namespace

void download(const std::string& /*url*/, const fs::path& /*path*/) { refuse(); }
std::string sha256_of(const fs::path& /*path*/) { refuse(); }
void unpack(const fs::path& /*archive*/, const fs::path& /*folder*/) { refuse(); }

}  // namespace disttrain

#endif
