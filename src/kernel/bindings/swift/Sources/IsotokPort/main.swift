// An example, and a port for `isotok verify --against "port model.isotok"`: it reads lines such as
// {"text": "Hello"}, and answers each with a line of its ids, their offsets and their text.
import Foundation
import Isotok

struct Answer: Encodable {
  let ids: [Int]
  let offsets: [[Int]]
  let decoded: String
}

func answer(_ line: Data, with tokenizer: Tokenizer) throws -> Answer {
  let text = try Question.text(of: line)
  let encoding = try tokenizer.encodeDetailed(text)
  let indices = Array(text.unicodeScalars.indices) + [text.endIndex]
  let codePoints = Dictionary(uniqueKeysWithValues: zip(indices, 0...))
  return Answer(
    ids: encoding.ids,
    offsets: encoding.offsets.map { [codePoints[$0.lowerBound]!, codePoints[$0.upperBound]!] },
    decoded: try tokenizer.decode(encoding.ids))
}

/// Not `readLine`, which would mend a line that is not UTF-8 without a word.
func forEachLine(_ body: (Data) throws -> Void) rethrows {
  var line = Data()
  while case let more = FileHandle.standardInput.availableData, !more.isEmpty {
    let parts = more.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
    for part in parts.dropLast() {
      try body(line + part)
      line = Data()
    }
    line += parts[parts.count - 1]
  }
  try body(line)
}

func fail(_ problem: String) -> Never {
  FileHandle.standardError.write(Data("\(problem)\n".utf8))
  exit(2)
}

if CommandLine.arguments.count != 2 { fail("usage: port model.isotok") }
do {
  let tokenizer = try Tokenizer(contentsOf: URL(fileURLWithPath: CommandLine.arguments[1]))
  let byteOrderMark = Data("\u{FEFF}".utf8)
  try forEachLine { line in
    let line = Data(line.trimmingPrefix(byteOrderMark))
    if line.allSatisfy(" \t\r".utf8.contains) { return }
    let reply: any Encodable
    do { reply = try answer(line, with: tokenizer) } catch { reply = ["error": "\(error)"] }
    try FileHandle.standardOutput.write(contentsOf: JSONEncoder().encode(reply) + "\n".utf8)
  }
} catch {
  fail("\(error)")
}
