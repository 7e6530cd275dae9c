<?php
function findInvoice(PDO $db, int $id, int $ownerId): ?array {
    $stmt = $db->prepare('SELECT total, due_date FROM invoices WHERE id = ? AND owner_id = ?');
    $stmt->execute([$id, $ownerId]);
    $row = $stmt->fetch(PDO::FETCH_ASSOC);
    return $row ?: null;
}
function renderTotal(array $row): string {
    return '<td>' . htmlspecialchars($row['total'], ENT_QUOTES) . '</td>';
}
