"""Seeded texts of each kind that the token estimate must not undercount."""

import base64
import json
import random
import string
import uuid

_chance = random.Random(1)


def _ids(alphabet: str, length: int) -> list[str]:
    return ["".join(_chance.choices(alphabet, k=length)) for _ in range(100)]


SAMPLES = {
    "English": (
        "The customer wrote on Tuesday to say that the lamp had arrived with its shade cracked. She would prefer a "
        "replacement, although a refund is acceptable if the warehouse has none left. Nobody has yet confirmed whether "
        "the carrier was responsible, so please don't promise compensation before a manager has reviewed the "
        "photographs."
    ),
    "German": (
        "Die Kundin schrieb am Dienstag, dass der Lampenschirm bei der Lieferung gesprungen war. Sie hätte lieber "
        "Ersatz, wäre aber mit einer Rückerstattung einverstanden, falls das Lager keinen mehr hat. Bisher hat niemand "
        "bestätigt, dass der Paketdienst verantwortlich ist. Bitte versprechen Sie deshalb keine Entschädigung, bevor "
        "die Abteilungsleiterin die Fotos geprüft hat."
    ),
    "Code": (
        "def schedule_retry(event: WebhookEvent, reason: str) -> DeliveryAttempt:\n"
        "    if event.attempt_count >= MAX_ATTEMPTS:\n"
        '        return event.record_attempt(status="abandoned", reason=reason)\n'
        "    delay = min(BASE_DELAY * 2**event.attempt_count, LONGEST_DELAY)\n"
        "    event.due_at = datetime.now(UTC) + delay\n\n"
        "const totals = rows.filter((r) => r.paid).reduce((sum, { amountCents }) => sum + amountCents, 0);\n"
        "for (size_t i = 0; i < buf->len; ++i) { crc = tbl[(crc ^ buf->ptr[i]) & 0xff] ^ (crc >> 8); }\n"
    ),
    "JSON with UUIDs": json.dumps([{"id": str(uuid.UUID(int=_chance.getrandbits(128))), "n": n} for n in range(100)]),
    "JSON with call ids": json.dumps([{"id": f"call_{id}"} for id in _ids(string.ascii_letters + string.digits, 24)]),
    "JSON with short codes": json.dumps(_ids(string.ascii_uppercase + string.digits, 8), indent=1),
    "Base64": base64.b64encode(_chance.randbytes(1500)).decode(),
    "Chinese": (
        "客户的订单昨天到货时已经损坏，请在经理批准之前不要退款超过两百元。我们怀疑是快递公司摔坏了包裹，但还没有核实。"
        "仓库说下周才有新货，所以请先询问客户愿意等待换货，还是希望马上退款，并安排快递员上门取件。"
    ),
}
