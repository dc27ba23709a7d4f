// `isotok requests` in Swift: reads [{id, text, sequence_length}] from its standard input, and
// prints [{id, input_ids, attention_mask}]. docs/swift.md says how to build it.
import Foundation
import Isotok

struct Request: Decodable {
  let text: String
  let sequence_length: Int
}

do {
  let tokenizer = try Tokenizer()
  let input = FileHandle.standardInput.readDataToEndOfFile()
  let untyped = try JSONSerialization.jsonObject(with: input) as? [[String: Any]] ?? []  // for ids
  let requests = try JSONDecoder().decode([Request].self, from: input)
  let answers = try zip(requests, untyped).map { request, fields -> [String: Any?] in
    let options = Options(maxLength: request.sequence_length, padLength: request.sequence_length)
    let row = try tokenizer.encodeDetailed(request.text, options: options)
    return ["id": fields["id"], "input_ids": row.ids, "attention_mask": row.attentionMask]
  }
  FileHandle.standardOutput.write(try JSONSerialization.data(withJSONObject: answers))
} catch {
  FileHandle.standardError.write(Data("\(error)\n".utf8))
  exit(2)
}
