// Plays a user of TFHE-rs, in the release that the first argument names, such as 1.0.
//
//     node client.js RELEASE encrypt FOLDER
//     node client.js RELEASE decrypt FOLDER
//
// `encrypt` writes the folder's client_key.bin, server_key.bin and four ciphertexts. The client
// key is that of the folder's given_key.bin, or else a new one for the release's default set.
// `decrypt` prints the value of each of the folder's files result_*.bin, and writes those files
// again as the release itself would.

const fs = require("node:fs");
const path = require("node:path");

const [release, command, folder] = process.argv.slice(2);
const tfhe = require(`tfhe-${release}`);
tfhe.init_panic_hook();
const LIMIT = 1n << 32n;
const TYPES = { uint: tfhe.FheUint8, int: tfhe.FheInt8, bool: tfhe.FheBool };

const has = (name) => fs.existsSync(path.join(folder, name));
const load = (type, name) => type.safe_deserialize(fs.readFileSync(path.join(folder, name)), LIMIT);
const save = (object, name) => fs.writeFileSync(path.join(folder, name), object.safe_serialize(LIMIT));

if (command === "encrypt") {
  const key = has("given_key.bin")
    ? load(tfhe.TfheClientKey, "given_key.bin")
    : tfhe.TfheClientKey.generate(tfhe.TfheConfigBuilder.default().build());
  save(key, "client_key.bin");
  save(tfhe.TfheCompressedServerKey.new(key), "server_key.bin");
  save(TYPES.uint.encrypt_with_client_key(201, key), "uint_201.bin");
  save(TYPES.uint.encrypt_with_client_key(119, key), "uint_119.bin");
  save(TYPES.int.encrypt_with_client_key(-77, key), "int_-77.bin");
  save(TYPES.bool.encrypt_with_client_key(true, key), "bool_true.bin");
} else {
  const key = load(tfhe.TfheClientKey, "client_key.bin");
  const values = [];
  for (const [name, type] of Object.entries(TYPES)) {
    const file = `result_${name}.bin`;
    if (!has(file)) continue;
    const result = load(type, file);
    values.push(result.decrypt(key));
    save(result, file);
  }
  console.log(values.join(" "));
}
