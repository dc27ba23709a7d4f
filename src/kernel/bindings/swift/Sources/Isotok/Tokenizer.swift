internal import CIsotok
import Foundation

/// Gives the token ids of `transformers`. Any number of threads may use one at once.
///
///     let tokenizer = try Tokenizer()
///     let ids = try tokenizer.encode("Two lighthouses")
public final class Tokenizer: @unchecked Sendable {
  let handle: OpaquePointer
  private let borrowed: NSData?  // what the runtime reads, if that is no file

  /// Opens this package's own model.
  ///
  /// - Parameter cacheBytes: The cache of words grows up to this size, and that of offsets to half
  ///   of it. Each thread adds up to a quarter. The default is 6 MiB.
  public convenience init(cacheBytes: Int? = nil) throws {
    guard let url = Bundle.module.url(forResource: "model", withExtension: "isotok") else {
      throw IsotokError(.noFile, "\(Bundle.module.bundlePath) has no model.isotok")
    }
    try self.init(contentsOf: url, cacheBytes: cacheBytes)
  }

  /// Opens any `model.isotok` that the same version of isotok has exported.
  /// The file is mapped, and must not be written to while the tokenizer lives.
  public init(contentsOf url: URL, cacheBytes: Int? = nil) throws {
    guard url.isFileURL else {
      throw IsotokError(.noFile, "\(url) is no file URL; download it, or pass its data")
    }
    let path = try checked(url.path(percentEncoded: false), "the path")
    let cacheBytes = try checked(cacheBytes, "cacheBytes", from: 1)
    handle = try made { isotok_open(path, cacheBytes, &$0) }
    borrowed = nil
  }

  /// Opens the bytes of a `model.isotok`.
  public init(data: Data, cacheBytes: Int? = nil) throws {
    let bytes = data as NSData  // unlike those of Data, they stay in one place
    let cacheBytes = try checked(cacheBytes, "cacheBytes", from: 1)
    handle = try made { isotok_open_memory(bytes.bytes, bytes.length, cacheBytes, &$0) }
    borrowed = bytes
  }

  deinit { isotok_close(handle) }

  /// Which model this is: its name on the hub, that of its folder, or what `--name` said.
  public var name: String { String(cString: isotok_name(handle)) }

  /// The model's commit on the hub, if it came from there.
  public var revision: String? {
    let revision = String(cString: isotok_revision(handle))
    return revision.isEmpty ? nil : revision
  }

  /// An embedding model's prompts, by name.
  public var prompts: [String: String] {
    var prompts: [String: String] = [:]
    var (name, text): (UnsafePointer<CChar>?, UnsafePointer<CChar>?)
    for index in 0... {
      guard isotok_prompt(handle, index, &name, &text) == ISOTOK_OK, let name, let text else {
        break
      }
      prompts[String(cString: name)] = String(cString: text)
    }
    return prompts
  }

  /// How many tokens there are, added ones too.
  public var vocabularySize: Int { setting("length") ?? 0 }

  /// The limit that the tokenizer states. No call applies it by itself.
  public var modelMaxLength: Int? { setting("model_max_length") }

  /// The limit that ``Options/embedding`` applies.
  public var embeddingMaxLength: Int? { setting("embedding_max_length") }

  /// The id of the token with a role such as `"bos"`, `"eos"`, `"pad"`, `"unk"` or `"mask"`.
  public func tokenId(role: String) -> Int? { setting("\(role)_token_id") }

  /// The id of a token as the vocabulary spells it, such as `"##ing"`.
  public func tokenId(_ token: String) -> Int? {
    var id: UInt32 = 0
    return isotok_token_id(handle, token, token.utf8.count, &id) == ISOTOK_OK ? Int(id) : nil
  }

  /// A token as the vocabulary spells it.
  public func token(_ id: some BinaryInteger) -> String? {
    lookUp(id, with: isotok_token).map { String(decoding: $0, as: UTF8.self) }
  }

  /// The bytes that a token stands for in the middle of a text. They need not be UTF-8.
  public func tokenBytes(_ id: some BinaryInteger) -> [UInt8]? {
    lookUp(id, with: isotok_token_bytes)
  }

  private func lookUp(
    _ id: some BinaryInteger,
    with call: (OpaquePointer?, UInt32, UnsafeMutablePointer<isotok_buffer>?) -> isotok_status
  ) -> [UInt8]? {
    guard let id = UInt32(exactly: id) else { return nil }
    return try? fetchBytes(about: 64) { call(handle, id, &$0) }
  }

  private func setting(_ name: String) -> Int? {
    var value: UInt32 = 0
    guard !name.utf8.contains(0), isotok_setting(handle, name, &value) == ISOTOK_OK else {
      return nil
    }
    return Int(clamping: value)
  }
}
