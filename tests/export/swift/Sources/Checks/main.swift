// What only Swift can get wrong. It takes the name of a check and the path of a model.
import Foundation
import Isotok

func expect<Value: Equatable>(_ found: Value, _ expected: Value, line: Int = #line) {
  if found != expected { fail("line \(line): \(found) is not \(expected)") }
}

func expect(
  _ status: IsotokError.Status, saying words: String, line: Int = #line, _ call: () throws -> Any
) {
  do {
    fail("line \(line): \(try call()) is no error")
  } catch {
    expect((error as? IsotokError)?.status, status, line: line)
    if !error.localizedDescription.contains(words) { fail("line \(line): \(error)") }
  }
}

func fail(_ problem: String) -> Never {
  print(problem)
  exit(1)
}

extension UInt8: @retroactive TensorElement {}

func badArguments(_ tok: Tokenizer, _ file: URL) throws {
  for number in [-1, Int.min] {
    let faults = [
      "maxLength": Options(maxLength: number), "padLength": Options(padLength: number),
      "an id": Options(padId: number),
    ]
    for (words, options) in faults {
      expect(.badArgument, saying: words) { try tok.encode("a", options: options) }
      expect(.badArgument, saying: words) { try tok.encodeDetailed("a", options: options) }
      expect(.badArgument, saying: words) { try tok.count("a", options: options) }
      expect(.badArgument, saying: words) { try tok.encodeBatch(["a"], options: options) }
      expect(.badArgument, saying: words) { try tok.encodeWindows("a", options: options) }
    }
    expect(.badArgument, saying: "cacheBytes") { try Tokenizer(cacheBytes: number) }
  }
  for number in [-1, Int.min, 1 << 32, Int.max] {
    let (short, padded) = (Options(maxLength: 8), Options(padLength: number))
    expect(.badArgument, saying: "padLength") { try tok.encodeDetailed("a", options: padded) }
    expect(.badArgument, saying: "padLength") { try tok.encodeBatch(["a"], options: padded) }
    expect(.badArgument, saying: "overlap") {
      try tok.encodeWindows(String(repeating: "a ", count: 30), overlap: number, options: short)
    }
    expect(.badArgument, saying: "\(number)") { try tok.decode([number]) }
    expect(.badArgument, saying: "\(number)") { try tok.decodeStream(prompt: [number]) }
    expect(.badArgument, saying: "\(number)") { try tok.decodeStream().step(number) }
    expect(tok.token(number), nil)
    expect(tok.tokenBytes(number), nil)
  }
  let endless = Options(maxLength: .max)
  expect(try tok.encode("a", options: endless), try tok.encode("a"))
  expect(try tok.encodeBatch(["a"], options: endless).shape, [1, try tok.count("a")])
  expect(try tok.encodeWindows("a", options: endless).batch.shape, [1, try tok.count("a")])
  expect(try Tokenizer(contentsOf: file, cacheBytes: .max).encode("a"), try tok.encode("a"))
  expect(.badArgument, saying: "at least 1") { try tok.count("a", options: Options(maxLength: 0)) }
  expect(.badArgument, saying: "NUL") { try tok.count("", options: Options(promptName: "query\0")) }
  expect(.badArgument, saying: "NUL") { try tok.decodeStream(stop: ["a\0b"]) }
  expect(tok.tokenId(role: "pad_token_id\0"), nil)
  expect(.badArgument, saying: "1 texts, but 0") { try tok.encodeBatch(["a"], pairs: []) }
  expect(.badArgument, saying: "UInt8") { try tok.encodeBatch(["a"], as: UInt8.self) }
  expect(.noFile, saying: "no file URL") { try Tokenizer(contentsOf: URL(string: "app:model")!) }
  expect(.damaged, saying: "no table file") { try Tokenizer(data: Data()) }
}

/// Results outlast their tokenizer, and that outlasts the caller's data.
func lifetimes(_ tok: Tokenizer, _ file: URL) throws {
  let text = String(repeating: "the ferry ", count: 500)
  let ids = try tok.encode(text)
  func results() throws -> (Batch<Int32>.Tensor, DecodeStream) {
    let opened = try Tokenizer(data: (Data([0]) + Data(contentsOf: file)).dropFirst())
    return (try opened.encodeBatch([text], as: Int32.self).inputIds, try opened.decodeStream())
  }
  var data = try Data(contentsOf: file)
  let opened = try Tokenizer(data: data)
  data.resetBytes(in: 0..<data.count)
  expect(try opened.encode(text), ids)

  let (tensor, stream) = try results()
  _ = try tok.encodeBatch([text.uppercased() + "?"], as: Int32.self)
  expect(tensor.map { Int($0) }, ids)
  expect(tensor.withUnsafeBytes { Data($0) }, ids.map { Int32($0) }.withUnsafeBytes { Data($0) })
  expect(try stream.step(tensor) + stream.flush(), try tok.decode(ids))
}

/// It compiles only if what crosses between the tasks is `Sendable`.
func tasks(_ tok: Tokenizer) async throws {
  let texts = (0..<64).map { String(repeating: "The ferry \($0) 🌊 ", count: $0) }
  try await withThrowingTaskGroup(of: (String, Encoding, Batch<Int64>).self) { group in
    for text in texts {
      group.addTask {
        let name = "q\(text.utf8.count)"
        expect(.badArgument, saying: "'\(name)'") {
          try tok.count(text, options: Options(promptName: name))
        }
        return (text, try tok.encodeDetailed(text), try tok.encodeBatch([text]))
      }
    }
    for try await (text, encoding, batch) in group {
      expect(encoding, try tok.encodeDetailed(text))
      expect(batch.inputIds.map { Int($0) }, encoding.ids)
    }
  }
}

let file = URL(fileURLWithPath: CommandLine.arguments[2])
let tok = try Tokenizer(contentsOf: file)
switch CommandLine.arguments[1] {
case "bad arguments": try badArguments(tok, file)
case "lifetimes": try lifetimes(tok, file)
case "tasks": try await tasks(tok)
case "slices":  // the code points of each token of the last text, from its second id on
  let (text, pair) = (readLine()!, readLine())
  let encoding = try tok.encodeDetailed(text, pair: pair)
  let ofText = encoding.offsets.suffix(try tok.count(pair ?? text) - 1)
  print(ofText.map { (pair ?? text)[$0].unicodeScalars.map(\.value) })
default: fail("there is no such check")
}
